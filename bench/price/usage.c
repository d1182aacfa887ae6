/* Multiplies a cost by the event on which the host pays it. */
#include <math.h>

#include "bench/price/costs.h"

static struct payer payer_of(const struct properties *vulnerabilities, enum flag bhi_ctrl)
{
    return (struct payer){vulnerabilities->count > 0, kernel_schedule_of(vulnerabilities),
                          kernel_barrier_of(vulnerabilities), bhi_ctrl};
}

struct payer payer_of_host(const struct host_record *host)
{
    bool has_features = host->features.count || host->vulnerabilities.count;

    return payer_of(&host->vulnerabilities,
                    has_features ? flag_of(texts_have(&host->features, "BHI_CTRL")) : FLAG_UNKNOWN);
}

struct payer payer_of_group(const struct host_group *group)
{
    /* A fleet from release 1.2 or before has this one file only. */
    struct property vmscape = {"vmscape", group->key.vmscape};

    if (!group->vulnerabilities.count && vmscape.value)
        return payer_of(&(struct properties){&vmscape, 1}, group->bhi_ctrl);
    return payer_of(&group->vulnerabilities, group->bhi_ctrl);
}

enum kernel_action barrier_action(const struct payer *payer)
{
    return payer->barrier.is_ibpb ? RUNS_IBPB : RUNS_BHB_LONG;
}

uint32_t exits_paying(const struct payer *payer, enum kernel_action action)
{
    return action ? payer->schedule.events[action] & ON_AN_EXIT : 0;
}

const char *saving_obstacle(const struct payer *payer, enum kernel_action paid,
                            enum kernel_action replacement)
{
    if (payer->is_known && !exits_paying(payer, paid))
        return "the kernel does not run the baseline on exits, so there is nothing to save";
    if (payer->barrier.reach > BARRIER_TO_USERSPACE)
        return "the barrier on every VM exit is for SRSO or Retbleed, and nothing here replaces it";
    if ((paid != RUNS_IBPB && paid != RUNS_BHB_LONG) ||
        (replacement != RUNS_IBPB && replacement != RUNS_BHB_LONG))
        return "Linux does not accept it in place of the baseline, so it has no saving";
    if (replacement == RUNS_BHB_LONG &&
        (payer->bhi_ctrl == FLAG_NO || (payer->is_known && !payer->bhi_ctrl)))
        return "a BHB clear protects only a CPU with BHI_CTRL, so it saves nothing on any other";
    return NULL;
}

struct interval cores_of(struct interval cycles, double tsc_hz, struct interval rate)
{
    return interval_scaled(interval_product(cycles, rate), 1 / tsc_hz);
}

struct interval rate_of_exits(const struct exit_rate *rate, uint32_t exits)
{
    return exits & ON_VM_EXIT && rate->all_exits > rate->mean.value ? lone_value(rate->all_exits)
                                                                    : rate->mean;
}

struct usage usage_of(const struct cost *cost, const struct exit_rate *rate, uint32_t exits)
{
    struct interval events = rate_of_exits(rate, exits);
    struct usage usage = {.user_exits_per_second = rate->mean,
                          .cores = cores_of(cost->cycles, cost->origin->tsc_hz, events),
                          .saving = NO_FIGURE,
                          .events_per_second = events.value,
                          .cores_at_most = NAN,
                          .misses_exits = exits & ON_VM_EXIT && !rate->is_total &&
                                          !rate->all_exits && rate->mean.value > 0,
                          .rough = key_is_without_vm(&cost->row->key)};

    usage.lower_bound = usage.misses_exits || cost->source == SOURCE_LOWER_BOUND;
    if (exits == ON_USER_EXIT && rate->reloads > rate->mean.value)
        usage.cores_at_most = cost->cycles.value * rate->reloads / cost->origin->tsc_hz;
    return usage;
}

struct interval saving_of(const struct cost *baseline, const struct cost *cost,
                          struct interval rate)
{
    struct interval own = interval_scaled(cost->cycles, 1 / cost->origin->tsc_hz);
    struct interval negated = {-own.value, -own.high, -own.low, NAN};

    return cores_of(
        interval_sum(interval_scaled(baseline->cycles, 1 / baseline->origin->tsc_hz), negated), 1,
        rate);
}

static void add_in_step(struct interval *sum, struct interval more)
{
    if (isnan(sum->value))
        *sum = more;
    else if (isfinite(more.value))
        *sum = (struct interval){sum->value + more.value, sum->low + more.low,
                                 sum->high + more.high, NAN};
}

void usage_add(struct usage *sum, struct usage more)
{
    struct interval *rate = &sum->user_exits_per_second;

    *rate = isnan(rate->value) ? more.user_exits_per_second
                               : interval_sum(*rate, more.user_exits_per_second);
    if (isfinite(fmax(sum->cores_at_most, more.cores_at_most)))
        sum->cores_at_most = fmax(fmax(sum->cores_at_most, sum->cores.value), 0) +
                             fmax(fmax(more.cores_at_most, more.cores.value), 0);
    sum->events_per_second = fmax(sum->events_per_second, 0) + fmax(more.events_per_second, 0);
    sum->misses_exits |= more.misses_exits;
    add_in_step(&sum->cores, more.cores);
    add_in_step(&sum->saving, more.saving);
    sum->lower_bound |= more.lower_bound;
    sum->rough |= more.rough;
}
