/* What is said below the tables of costs: what the kernel runs, and what the figures rest on. */
#include "bench/measure/views/costs.h"
#include "bench/measure/views/effects.h"
#include "bench/result/kernel.h"

const char *what_the_kernel_runs(const struct result *result, const struct group *rows)
{
    const struct row *first = rows->items[0];
    struct kernel_schedule schedule = kernel_schedule_of(&result->host);
    uint32_t events = first->key.reach == REACH_USER_EXIT ? ON_AN_EXIT : ON_VM_EXIT;
    SCOPED(texts) run = {0}, known = {0};

    if (same_text(first->key.exit, "syscall"))
        events = ON_SYSCALL;
    else if (first->key.reach < REACH_KERNEL_EXIT)
        return NULL;
    EACH_OF(struct row, row, rows) {
        enum kernel_action action = action_of_mitigation(row->key.mitigation);
        if (!action || !quotes_cost(row))
            continue;
        PUSH(known, row->key.mitigation);
        bool is_idle = action == RUNS_IBPB && result->kernel_barrier.effect == EFFECT_ABSENT;
        if (schedule.events[action] & events)
            PUSH(run, textf("%s%s", row->key.mitigation, is_idle ? " (with no effect)" : ""));
    }
    /* A pasted block has only a part of the kernel's report. */
    if (!known.count || !property_find(&result->host.vulnerabilities, "spectre_v2"))
        return NULL;
    if (run.count)
        return textf("On each such %s, this kernel runs %s.", event_name(&first->key),
                     texts_in_words(&run));
    return textf("This kernel %s on a %s.",
                 known.count > 1 ? "runs none of these" : textf("does not run %s", known.items[0]),
                 event_name(&first->key));
}

void name_kernels_barrier(struct document *document, const struct result *result)
{
    struct kernel_barrier barrier = kernel_barrier_of(&result->host);
    const struct row *real = real_exit_of(result);

    if (!real || isnan(result->plain_without_barrier.value)) {
        ADD_NOTICE(document, "The kernel has %s. How long an exit takes without it is not known.",
                   or_else(barrier.words, "a barrier"));
        return;
    }
    struct interval with = real->figures[QUOTED_NS];
    struct interval without = interval_scaled(result->plain_without_barrier,
                                              1e9 / unit_hz(&result->host, real->quoted.unit));
    const char *other = textf("about %.0f", without.value);

    /* A cheap barrier lies within the error of the parts. */
    if (without.high >= with.value)
        other = textf("%.0f to %.0f", fmin(without.low, with.low), with.value);
    ADD_NOTICE(document, "With the kernel's %s an exit takes %.0f ns; without, %s.",
               barrier.is_ibpb ? "IBPB" : "BHB clear", with.value, other);
}

static const char *settling_in_words(const struct recovery *recovery)
{
    if (isfinite(recovery->settled_after))
        return textf("it has settled after %.0f", recovery->settled_after);
    return recovery->settled == SETTLING_UNKNOWN ? "when it settles is unknown"
                                                 : "it does not settle within a block";
}

static void note_evidence(struct document *document, const struct kernel_schedule *schedule,
                          const struct row *row)
{
    uint32_t events = schedule->events[action_of_mitigation(row->key.mitigation)];
    const struct recovery *recovery = &row->recovery;

    if (events)
        note_key(document, &row->key, textf("this kernel runs it on %s", events_in_words(events)));
    if (recovery->excess.count && isfinite(recovery->excess.items[0]->value))
        note_key(document, &row->key,
                 textf("the next %s takes %s %s longer, and %s", event_name(&row->key),
                       value_text(recovery->excess.items[0]->value), unit_of_row(row),
                       settling_in_words(recovery)));
    if (row_is_baseline(row) && isfinite(row->states[STATE_ALONE].share))
        note_key(
            document, &row->key,
            textf("the core was alone in %.0f%% of rounds", 100 * row->states[STATE_ALONE].share));
    if (row_is_baseline(row) && row->on_top_of)
        note_key(document, &row->key,
                 textf("its round trip includes the kernel's %s", row->on_top_of));
}

void add_cost_notes(struct document *document)
{
    const struct result *result = document->result;
    const struct lasting_effect *lasting = &result->tcp_loopback;
    struct kernel_schedule schedule = kernel_schedule_of(&result->host);
    double iterations = 0, user_exits = 0, runs = 0;
    bool has_effects = false;

    EACH(row, result->rows) {
        note_row(document, row);
        if (row->status != ROW_OK)
            continue;
        note_evidence(document, &schedule, row);
        has_effects |= row->finding.effect != EFFECT_UNCHECKED;
        iterations += as_number(row->counts.iterations);
        user_exits += as_number(row->counts.user_exits);
        runs += as_number(row->counts.mitigation_runs);
    }
    if (result->method.interval_basis)
        ADD_NOTE(document, "Intervals are 95%%, across %s.", result->method.interval_basis);
    if (has_effects)
        add_effect_notes(document);
    if (lasting->unit)
        ADD_NOTE(document,
                 "Loopback TCP took %s %s before the first barrier, and %s after the last.",
                 interval_text(lasting->before, false), unit_in_words(unit_names[lasting->unit]),
                 interval_text(lasting->after, false));
    if (iterations > 0 && isfinite(user_exits + runs))
        ADD_NOTE(document, "Counted: %s iterations, %s userspace exits, %s mitigation runs.",
                 count_text(iterations), count_text(user_exits), count_text(runs));
}
