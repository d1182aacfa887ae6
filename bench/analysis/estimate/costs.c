/* Takes costs out of results, and says how each fits. */
#include "bench/analysis/estimate/costs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/analysis/fleet.h"
#include "bench/result/comparison.h"

#define COMMONEST_REASON "io"

static void disqualify(struct cost *cost, const char *reason)
{
    cost->status = ROW_NOT_APPLICABLE;
    cost->reason = reason;
    cost->source = SOURCE_NONE;
}

static void add_row(struct costs *costs, struct cost_origin origin, const struct row *row)
{
    /* A fleet's rows do not say that they configure the guest. */
    bool is_config = is_one_of(or_else(row->key.mitigation, ""),
                               (const char *[]){"spec-ctrl-switch", "fb-clear-dis", NULL});
    struct cost cost = {origin,
                        row->key,
                        row->variant,
                        row->status,
                        row->reason,
                        row->note,
                        row->test.verdict,
                        same_text(origin.kind, "wrap") ? SOURCE_REAL_VMM : SOURCE_OWN_VMM,
                        row->counts.user_exits,
                        row->figures[COST],
                        row->states[STATE_SHARED].cost,
                        false};

    if (row_is_baseline(row) || !row->key.mitigation)
        return;
    if (row->key.reach == REACH_KVM_RUN)
        cost.source = SOURCE_LOWER_BOUND;
    if (key_is_without_vm(&row->key))
        cost.source = row->key.reach == REACH_SYSCALL ? SOURCE_SYSCALL : SOURCE_BACK_TO_BACK;
    if (row->on_top_of) {
        cost.source = row_has(row, NO_BARRIER_ESTIMATE) ? SOURCE_ESTIMATE : SOURCE_LOWER_BOUND;
        cost.cycles = row->figures[cost.source == SOURCE_ESTIMATE ? NO_BARRIER_ESTIMATE
                                                                  : NO_BARRIER_AT_LEAST];
        cost.cycles_if_shared = NO_FIGURE;
        cost.verdict = VERDICT_NONE;
        cost.with_kernel_barrier = isnan(cost.cycles.value);
    }
    if (row->status != ROW_OK)
        cost.source = SOURCE_NONE;
    else if (!row_has(row, COST) || !row_runs_in_vmm(row) || is_config || row->key.workload)
        disqualify(&cost, "it is not a cost per userspace exit");
    else if (cost.with_kernel_barrier)
        disqualify(&cost, "it was measured on top of the kernel's barrier, which hides much of its "
                          "cost; a run of measure there adds a clean figure");
    PUSH(*costs, cost);
}

static void add_fleet(struct costs *costs, struct result *result)
{
    const struct fleet_body *body = result_read_body(result, &fleet_schema);

    EACH(row, result->rows) {
        size_t number = row->spread.group >= 1 && row->spread.group <= (double)body->groups.count
                            ? (size_t)row->spread.group
                            : 0;
        const struct group *group = number ? body->groups.items[number - 1] : NULL;
        if (!group || !(group->tsc_hz > 0))
            continue;
        const struct host_key *key = &group->key;
        const char *name = group->results == 1 && group->file
                               ? group->file
                               : intern("%.0f results (group %zu)", group->results, number);
        add_row(costs,
                (struct cost_origin){name, key->kind, key->cpu, key->core_type, key->microcode,
                                     key->kernel, key->family, key->model, group->tsc_hz,
                                     group->results},
                row);
    }
}

static double number_in(const struct properties *properties, const char *name)
{
    return strtod(or_else(property_find(properties, name), "nan"), NULL);
}

/* What the new side adds to a plain exit is the cost of whatever sets it apart. */
static void add_comparison(struct costs *costs, struct result *result)
{
    const struct comparison *body = result_read_body(result, &comparison_schema);
    const struct properties *host = &body->host_in_common;
    struct cost_origin origin = {
        result->file, "compare", property_find(host, "cpu"), NULL,
        NULL,         NULL,      number_in(host, "family"),  number_in(host, "model"),
        NAN,          1};

    EACH(row, body->rows) {
        bool is_whole = isnan(row->cost.shift.value) || same_text(row->key.mitigation, "none");
        const struct change *change = is_whole ? &row->main : &row->cost;
        struct cost cost = {origin,
                            row->key,
                            {.unverified = row->unverified},
                            ROW_OK,
                            NULL,
                            NULL,
                            change->test.verdict,
                            SOURCE_BOOTS,
                            0,
                            change->shift,
                            NO_FIGURE,
                            false};
        const char *label = or_else(row->column, "new");
        cost.origin.tsc_hz = same_text(row->metric, "cycles_ns") ? 1e9 : row->tsc_hz;
        cost.key.mitigation =
            is_whole ? label : intern("%s (%s minus old)", row->key.mitigation, label);
        if (row->per_user_exit == FLAG_YES && cost.origin.tsc_hz > 0 &&
            isfinite(cost.cycles.value) && row->key.reach != REACH_KVM_RUN)
            PUSH(*costs, cost);
    }
}

int costs_add(struct costs *costs, struct result *result, struct error *error)
{
    const struct host_record *host = &result->host;
    const char *kind = or_else(result->kind, "measure");

    if (same_text(kind, "fleet")) {
        add_fleet(costs, result);
    } else if (same_text(kind, "compare")) {
        add_comparison(costs, result);
    } else if (!same_text(kind, "measure") && !same_text(kind, "wrap")) {
        return FAIL(error, STATUS_USAGE,
                    "it is a result of kind '%s', with no cost per exit; give one saved by measure "
                    "or by wrap, or a fleet or comparison of those",
                    kind);
    } else if (!(host->tsc_hz > 0)) {
        return FAIL(error, STATUS_USAGE,
                    "field \"host.tsc_hz\" is missing, so cycles cannot become time; give the file "
                    "as --save wrote it");
    }
    EACH(row, result->rows) {
        if (result_is_measured(result))
            add_row(costs,
                    (struct cost_origin){result->file, kind, host->cpu, host->core_type,
                                         host->microcode, host->kernel, host->family, host->model,
                                         host->tsc_hz, 1},
                    row);
    }
    return STATUS_OK;
}

const char *cpu_words(const char *name, double family, double model)
{
    if (isnan(family))
        return intern("%s", or_else(name, "an unknown CPU"));
    return intern("%s (family %.0f, model %.0f)", or_else(name, "a CPU"), family, model);
}

static bool is_same_cpu(const struct cost_origin *origin, const struct host_record *host)
{
    if (isnan(origin->family) || isnan(host->family))
        return same_text(origin->cpu, host->cpu);
    return origin->family == host->family && origin->model == host->model;
}

/* Each test outweighs all that follow it. */
static double merit(const struct cost *cost, const struct exit_rate *rate)
{
    const struct host_record *host = rate->origin ? &rate->origin->host : NULL;
    bool tests[] = {
        host && same_text(cost->origin.cpu, host->cpu),
        host && same_text(cost->origin.microcode, host->microcode),
        host && same_text(cost->origin.kernel, host->kernel),
        !cost->variant.unverified,
        cost->key.reach != REACH_KVM_RUN,
        rate->reason && key_stands_for(&cost->key, rate->reason),
        key_stands_for(&cost->key, COMMONEST_REASON) && cost->source != SOURCE_REAL_VMM,
    };
    double score = (double)(cost->source != SOURCE_NONE) * 16 +
                   (double)(host && is_same_cpu(&cost->origin, host)) * 8 + cost->source;

    for (size_t i = 0; i < COUNT(tests); i++)
        score = 2 * score + tests[i];
    double evidence = fmax(cost->origin.results, 1) * fmax(cost->exits, 1);
    return score + evidence / (evidence + 1e9);
}

struct costs costs_choose(const struct costs *costs, const struct exit_rate *rate, bool every_exit,
                          bool any_cpu)
{
    struct costs best = {0}, chosen = {0};

    EACH(cost, *costs) {
        size_t i = 0;
        if (rate->origin && !any_cpu && !is_same_cpu(&cost.origin, &rate->origin->host))
            continue;
        while (i < best.count && !same_text(best.items[i].key.mitigation, cost.key.mitigation))
            i++;
        if (i == best.count)
            PUSH(best, cost);
        else if (merit(&cost, rate) > merit(&best.items[i], rate))
            best.items[i] = cost;
    }
    if (!every_exit)
        return best;
    EACH(cost, *costs) {
        EACH(winner, best) {
            bool is_sibling = winner.origin.name == cost.origin.name &&
                              same_text(winner.key.mitigation, cost.key.mitigation);
            /*
             * A real VMM's reasons share its one rate, and a cancelled exit is in the clean figure
             * already. A cost with no VM is shown only for want of any other.
             */
            bool stands_alone = same_text(cost.origin.kind, "wrap") ||
                                cost.key.reach == REACH_KVM_RUN || key_is_without_vm(&cost.key);
            if (is_sibling && (!stands_alone || same_text(winner.key.exit, cost.key.exit)))
                PUSH(chosen, cost);
        }
    }
    free(best.items);
    return chosen;
}

const char *cost_in_words(const struct cost *cost)
{
    static const char *const sources[] = {
        [SOURCE_NONE] = "no figure",
        [SOURCE_BACK_TO_BACK] = "rough: the cost in a tight loop, with no VM",
        [SOURCE_SYSCALL] = "rough: the cost on a system call, with no VM",
        [SOURCE_LOWER_BOUND] = "a lower bound from the cancelled exit",
        [SOURCE_ESTIMATE] = "the estimate without the kernel's barrier",
        [SOURCE_OWN_VMM] = "the cost in exitbench's own VMM",
        [SOURCE_REAL_VMM] = "the cost in a real VMM",
        [SOURCE_BOOTS] = "the difference between two sides",
    };
    const char *name = or_else(cost->origin.name, "the result"), *slash = strrchr(name, '/');

    return intern("%s, from %s", sources[cost->source], slash ? slash + 1 : name);
}

struct interval cores_of(struct interval cycles, double tsc_hz, struct interval rate)
{
    return interval_scaled(interval_product(cycles, rate), 1 / tsc_hz);
}

struct interval saving_of(const struct cost *baseline, const struct cost *cost,
                          struct interval rate)
{
    struct interval own = interval_scaled(cost->cycles, 1 / cost->origin.tsc_hz);
    struct interval negated = {-own.value, -own.high, -own.low, NAN};

    return cores_of(
        interval_sum(interval_scaled(baseline->cycles, 1 / baseline->origin.tsc_hz), negated), 1,
        rate);
}
