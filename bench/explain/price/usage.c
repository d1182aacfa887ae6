/* Multiplies a cost by the event on which the host pays it. */
#include "bench/explain/price/price.h"

static struct payer payer_of(const struct host_record *host, enum flag bhi_ctrl)
{
    return (struct payer){host->vulnerabilities.count > 0, kernel_schedule_of(host),
                          kernel_barrier_of(host), host_is_amd(host) ? FLAG_NO : bhi_ctrl};
}

struct payer payer_of_host(const struct host_record *host)
{
    bool has_features = host->features.count || host->vulnerabilities.count;

    return payer_of(host,
                    has_features ? flag_of(texts_have(&host->features, "BHI_CTRL")) : FLAG_UNKNOWN);
}

struct payer payer_of_group(const struct host_group *group)
{
    struct host_record host = {.cpu = group->key.cpu,
                               .family = group->key.family,
                               .nested = group->key.nested,
                               .vulnerabilities = group->vulnerabilities};

    return payer_of(&host, group->bhi_ctrl);
}

enum kernel_action barrier_action(const struct payer *payer)
{
    return payer->barrier.is_ibpb ? RUNS_IBPB : RUNS_BHB_LONG;
}

uint32_t exits_paying(const struct payer *payer, enum kernel_action action)
{
    return action ? payer->schedule.events[action] & (ON_AN_EXIT | ON_SOME_EXIT) : 0;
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

struct interval rate_of_exits(const struct exit_rate *rate, uint32_t exits)
{
    bool is_on_all = exits & ON_VM_EXIT && rate->all_exits > rate->mean.value;

    return is_on_all ? lone_value(rate->all_exits) : rate->mean;
}

struct usage usage_of(const struct cost *cost, const struct exit_rate *rate, uint32_t exits)
{
    struct interval events = rate_of_exits(rate, exits);
    struct usage usage = {.user_exits_per_second = rate->mean,
                          .cores = interval_product(cost->seconds, events),
                          .saving = NO_FIGURE,
                          .events_per_second = events.value,
                          .cores_at_most = NAN,
                          .misses_exits = exits & ON_VM_EXIT && !rate->is_total &&
                                          rate->all_exits == 0 && rate->mean.value > 0,
                          .rough = key_is_without_vm(&cost->row->key)};

    usage.lower_bound =
        usage.misses_exits || exits & ON_SOME_EXIT || cost->source == SOURCE_LOWER_BOUND;
    if (exits == ON_USER_EXIT && rate->reloads > rate->mean.value)
        usage.cores_at_most = cost->seconds.value * rate->reloads;
    return usage;
}

struct interval saving_of(const struct cost *baseline, const struct cost *cost,
                          struct interval rate)
{
    return interval_product(interval_difference(baseline->seconds, cost->seconds), rate);
}

static void add_in_step(struct interval *sum, struct interval more)
{
    if (isnan(sum->value))
        *sum = more;
    else if (isfinite(more.value))
        *sum = (struct interval){sum->value + more.value, sum->low + more.low,
                                 sum->high + more.high, NAN};
}

static double most_cores(const struct usage *usage)
{
    double most = fmax(usage->cores_at_most, usage->cores.value);

    return most > 0 ? most : 0;
}

void usage_add(struct usage *sum, struct usage more)
{
    struct interval *rate = &sum->user_exits_per_second;

    *rate = isnan(rate->value) ? more.user_exits_per_second
                               : interval_sum(*rate, more.user_exits_per_second);
    if (isfinite(sum->cores_at_most) || isfinite(more.cores_at_most))
        sum->cores_at_most = most_cores(sum) + most_cores(&more);
    sum->events_per_second = or_zero(sum->events_per_second) + or_zero(more.events_per_second);
    sum->misses_exits |= more.misses_exits;
    add_in_step(&sum->cores, more.cores);
    add_in_step(&sum->saving, more.saving);
    sum->lower_bound |= more.lower_bound;
    sum->rough |= more.rough;
}
