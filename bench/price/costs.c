/* Takes the costs out of a fleet, chooses among them, and multiplies them by rates. */
#include "bench/price/costs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/result/comparison.h"

#define COMMONEST_REASON "io"

static enum cost_source source_of(const struct host_group *origin, const struct row *row)
{
    if (origin->key.kind == KIND_COMPARE)
        return SOURCE_BOOTS;
    if (row->on_top_of)
        return row_has(row, NO_BARRIER_ESTIMATE) ? SOURCE_ESTIMATE : SOURCE_LOWER_BOUND;
    if (key_is_without_vm(&row->key))
        return row->key.reach == REACH_SYSCALL ? SOURCE_SYSCALL : SOURCE_BACK_TO_BACK;
    if (row->key.reach == REACH_KVM_RUN)
        return SOURCE_LOWER_BOUND;
    return origin->key.kind == KIND_WRAP ? SOURCE_REAL_VMM : SOURCE_OWN_VMM;
}

static struct cost cost_of(const struct host_group *origin, const struct row *row)
{
    struct cost cost = {.origin = origin,
                        .row = row,
                        .source = source_of(origin, row),
                        .cycles = interval_without(row->figures[COST], row->figures[ROUTE_COST]),
                        .cycles_if_shared = interval_without(row->states[STATE_SHARED].cost,
                                                             row->figures[ROUTE_COST])};

    if (row->on_top_of) {
        struct interval least = row->figures[NO_BARRIER_AT_LEAST],
                        estimate = row->figures[NO_BARRIER_ESTIMATE];
        cost.cycles = isnan(estimate.value) || estimate.value < least.value ? least : estimate;
        cost.cycles_if_shared = NO_FIGURE;
        cost.with_kernel_barrier = isnan(cost.cycles.value);
    }
    if (cost.with_kernel_barrier)
        cost.unusable = "it was measured on top of the kernel's barrier, which hides much of its "
                        "cost; a run of measure there adds a figure without that barrier";
    if (!row_has(row, COST) || !row_runs_in_vmm(row) || row->key.workload)
        cost.unusable = "it is not a cost per userspace exit";
    if (row->status != ROW_OK || cost.unusable)
        cost.source = SOURCE_NONE;
    return cost;
}

void costs_add(struct costs *costs, const struct result *fleet)
{
    EACH(row, fleet->rows) {
        const struct host_group *group = group_of_row(fleet, row);
        if (group && group->tsc_hz > 0 && row->key.mitigation && !row_is_baseline(row))
            PUSH(*costs, cost_of(group, row));
    }
}

static double number_in(const struct properties *properties, const char *name)
{
    return strtod(or_else(property_find(properties, name), "nan"), NULL);
}

struct result *fleet_of_comparison(const struct result *comparison)
{
    const struct comparison *body = comparison->comparison;
    const struct properties *host = &body->host_in_common;
    struct result *fleet = result_new(KIND_FLEET);
    struct host_group group = {.key = {.kind = KIND_COMPARE,
                                       .cpu = property_find(host, "cpu"),
                                       .family = number_in(host, "family"),
                                       .model = number_in(host, "model")},
                               .results = 1,
                               .file = comparison->file};

    EACH(changed, body->rows) {
        bool is_whole =
            isnan(changed->cost.shift.value) || same_text(changed->key.mitigation, "none");
        const struct change *change = is_whole ? &changed->main : &changed->cost;
        const char *label = or_else(changed->column, "new");
        if (changed->per_user_exit != FLAG_YES || isnan(change->shift.value) ||
            changed->key.reach == REACH_KVM_RUN)
            continue;
        group.tsc_hz = same_text(changed->metric, metrics[CYCLES_NS].name) ? 1e9 : changed->tsc_hz;
        PUSH(fleet->fleet->groups, duplicate(&group, sizeof(group)));
        struct row *row = result_add_row(fleet);
        row->key = changed->key;
        row->key.mitigation = is_whole ? label
                                       : intern("%s (%s minus %s)", changed->key.mitigation, label,
                                                side_label(body, SIDE_OLD, label));
        row->status = ROW_OK;
        row->variant.unverified = changed->unverified;
        row->test.verdict = change->test.verdict;
        row->figures[COST] = change->shift;
        row->spread.group = (double)fleet->fleet->groups.count;
    }
    return fleet;
}

enum { CRITERIA = 11 };

/* Each criterion outweighs all that follow it. host is NULL if the rate names none. */
static void rank(const struct cost *cost, const struct exit_rate *rate, const struct host_key *host,
                 double ranks[CRITERIA])
{
    const struct host_key *own = &cost->origin->key;
    const struct row *row = cost->row;
    const double criteria[CRITERIA] = {
        cost->source != SOURCE_NONE,
        host && same_cpu_model(own, host),
        cost->source,
        host && same_text(own->cpu, host->cpu),
        host && same_text(own->microcode, host->microcode),
        host && same_text(own->kernel, host->kernel),
        !row->variant.unverified,
        row->key.reach != REACH_KVM_RUN,
        rate->reason && key_stands_for(&row->key, rate->reason),
        key_stands_for(&row->key, COMMONEST_REASON) && cost->source != SOURCE_REAL_VMM,
        fmax(row->spread.results, 1) * fmax(row->user_exits, 1),
    };

    memcpy(ranks, criteria, sizeof(criteria));
}

static bool is_better(const struct cost *a, const struct cost *b, const struct exit_rate *rate,
                      const struct host_key *host)
{
    double a_ranks[CRITERIA], b_ranks[CRITERIA];
    size_t i = 0;

    rank(a, rate, host, a_ranks);
    rank(b, rate, host, b_ranks);
    while (i + 1 < CRITERIA && a_ranks[i] == b_ranks[i])
        i++;
    return a_ranks[i] > b_ranks[i];
}

struct costs costs_choose(const struct costs *costs, const struct exit_rate *rate, bool every_exit,
                          bool any_cpu)
{
    struct host_key key = rate->origin ? host_key_of(rate->origin) : (struct host_key){0};
    const struct host_key *host = rate->origin ? &key : NULL;
    struct costs best = {0}, chosen = {0};
    SCOPED_INDEX struct index places = {0}; /* in best, from 1 */

    EACH(cost, *costs) {
        if (host && !any_cpu && !same_cpu_model(&cost.origin->key, host))
            continue;
        void **place = index_slot(&places, cost.row->key.mitigation);
        if (!*place) {
            PUSH(best, cost);
            *place = (void *)best.count;
        } else if (is_better(&cost, &best.items[(size_t)*place - 1], rate, host)) {
            best.items[(size_t)*place - 1] = cost;
        }
    }
    if (!every_exit)
        return best;
    EACH(cost, *costs) {
        const struct row_key *own = &cost.row->key;
        /*
         * A real VMM's reasons share its one rate, and a cancelled exit is in the figure without
         * the barrier already. A cost with no VM is shown only for want of any other.
         */
        bool stands_alone = cost.origin->key.kind == KIND_WRAP || own->reach == REACH_KVM_RUN ||
                            key_is_without_vm(own);
        size_t place = (size_t)*index_slot(&places, own->mitigation);
        const struct cost *winner = place ? &best.items[place - 1] : NULL;
        if (winner && winner->origin->file == cost.origin->file &&
            winner->origin->number == cost.origin->number &&
            (!stands_alone || winner->row == cost.row))
            PUSH(chosen, cost);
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
    const struct host_group *group = cost->origin;

    if (group->results == 1 && group->file)
        return intern("%s, from %s", sources[cost->source], basename(group->file));
    return intern("%s, from %.0f results (group %.0f)", sources[cost->source], group->results,
                  group->number);
}

const struct cost *cost_for_action(const struct costs *chosen, enum kernel_action action)
{
    const struct cost *found = NULL;

    EACH(cost, *chosen) {
        const char *name = cost.row->key.mitigation;
        if (cost.source && action && action_of_mitigation(name) == action &&
            (!found || same_text(name, mitigation_of_action(action))))
            found = &chosen->items[cost_at];
    }
    return found;
}
