/* The sentences that sum a table of costs up. */
#include <math.h>
#include <stdlib.h>

#include "bench/report/views/costs.h"
#include "bench/report/views/effects.h"
#include "bench/result/kernel.h"

/* The dearest row is easily taken for what the host pays now. */
static const char *unless_run(const struct result *result, const struct row *row)
{
    struct kernel_schedule schedule = kernel_schedule_of(&result->host.vulnerabilities);
    enum kernel_action action = action_of_mitigation(row->key.mitigation);
    uint32_t events = is_in_process(&row->key) ? ON_SYSCALL : ON_AN_EXIT;

    if (!action || !result->host.vulnerabilities.count || schedule.events[action] & events)
        return "";
    return intern(
        " This kernel does not run %s on %s; the explain command prices what it does run.",
        row->key.mitigation, events == ON_SYSCALL ? "system calls" : "VM exits");
}

static const char *cost_to_quote(const struct row *row)
{
    struct interval shared = row->states[STATE_SHARED].cost_core;
    struct interval cost =
        row->state == ROW_SHARED && isfinite(shared.value) ? shared : row->figures[COST_CORE];

    if (row->test.verdict == VERDICT_INDISTINGUISHABLE)
        return intern("%s has no cost that could be seen", starred_name(row, row->key.mitigation));
    return intern("%s costs %s core cycles", starred_name(row, row->key.mitigation),
                  interval_text(cost, false));
}

void conclude_with_costs(struct document *document, const struct group *rows)
{
    enum { MOST_NAMED = 3 };
    static const char *const states[] = {[ROW_ALONE] = "with the core alone",
                                         [ROW_SHARED] = "with the core shared",
                                         [ROW_STATE_UNKNOWN] = "over all rounds"};
    SCOPED struct rows priced = {0};
    SCOPED struct texts costs = {0};

    EACH_OF(struct row, row, rows) {
        if (row->status == ROW_OK && row->state && row_has(row, COST_CORE) && !row_is_baseline(row))
            PUSH(priced, row);
    }
    if (!priced.count || document->conclusion || document->result->functional_only == FLAG_YES)
        return;
    qsort(priced.items, priced.count, sizeof(struct row *), rows_cheapest_first);
    const struct row *first = priced.items[priced.count - 1];
    bool has_state =
        first->state != ROW_SHARED || isfinite(first->states[STATE_SHARED].cost_core.value);
    for (size_t i = 0; i < LEAST(priced.count, MOST_NAMED); i++)
        PUSH(costs, cost_to_quote(priced.items[priced.count - 1 - i]));
    document->conclusion = intern(
        "On %s%s, %s, %s%s%s.%s%s", rows->name, is_in_process(&first->key) ? " (no VM exit)" : "",
        states[has_state ? first->state : ROW_STATE_UNKNOWN], texts_in_words(&costs),
        first->on_top_of ? ", on top of the barrier that the kernel already runs" : "",
        priced.count > MOST_NAMED ? "; the others cost less" : "", effects_in_words(rows),
        unless_run(document->result, first));
}

void conclude_with_verdicts(struct document *document)
{
    SCOPED struct texts slower = {0};

    EACH(row, document->result->rows) {
        if (row->test.verdict == VERDICT_SLOWER)
            texts_add_once(&slower, starred_name(row, row->key.mitigation));
    }
    if (document->result->functional_only == FLAG_YES)
        document->conclusion = "This run was emulated, so it shows only that the code ran.";
    else if (!document->conclusion)
        document->conclusion = slower.count
                                   ? intern("A cost was shown for %s.", names_in_brief(&slower))
                                   : "No cost was shown for any mitigation.";
}

void conclude_gate(struct document *document, struct gate_record judged)
{
    size_t *counts = document->judged;

    if (!judged.gate)
        return;
    counts[judged.gate]++;
    if (judged.gate == JUDGED_FAIL)
        ADD_NOTE(document, "FAIL: %s.", or_else(judged.gate_reason, ""));
    document->conclusion =
        intern("The gate: %zu failed, %zu missing, %zu blind and %zu passed.", counts[JUDGED_FAIL],
               counts[JUDGED_MISSING], counts[JUDGED_BLIND], counts[JUDGED_PASS]);
}
