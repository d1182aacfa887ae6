/* Takes the rates of exits out of our own results, and counts each VM once. */
#include "bench/explain/price/price.h"

static void add_watch(struct exit_rates *rates, const struct result *result)
{
    EACH(row, watch_of(result)->rows) {
        struct exit_rate rate = {.vm = or_else(row->vm, "?"),
                                 .mean = row->user_exits_per_second,
                                 .peak = fmax(row->peak, 0),
                                 .vcpus = or_zero(as_number(row->vcpus)),
                                 .all_exits = fmax(row->exits_per_second, 0),
                                 .reloads = fmax(row->reloads_per_second, 0),
                                 .origin = result};
        double most = 0;
        if (row->status != ROW_OK || !(rate.mean.value >= 0))
            continue;
        rate.presence = vm_rate_over(row, result->method.seconds) / rate.mean.value;
        EACH(reason, row->reasons) {
            if (reason->user_exits > most)
                rate.reason = reason->name;
            most = fmax(most, reason->user_exits);
        }
        PUSH(*rates, rate);
    }
}

static void add_wrap(struct exit_rates *rates, const struct result *result)
{
    struct exit_rate rate = {.mean = lone_value(0), .origin = result};
    SCOPED(index) seen = {0};
    double most = 0;

    EACH(row, result->rows) {
        if (!(row->exits_per_second > 0) || index_repeats(&seen, key_subject(&row->key)))
            continue;
        rate.mean.value += row->exits_per_second;
        if (row->exits_per_second > most)
            rate.reason = row->key.exit;
        most = fmax(most, row->exits_per_second);
    }
    rate.vcpus =
        or_zero(as_number(result->method.vcpu_threads)) / (double)MOST(result->method.launches, 1);
    if (most > 0)
        PUSH(*rates, rate);
}

/* Two sources may name one VM differently, so only the same source can tell another VM. */
static bool may_be_counted(const struct watch_body *watch, const struct vm_row *vm)
{
    EACH(other, watch->rows) {
        if (same_text(other->vm, vm->vm) || !same_text(other->source, vm->source))
            return true;
    }
    return false;
}

void watches_merge(struct results *watches, struct result *into)
{
    SCOPED(index) by_boot = {0};
    size_t kept = 0;

    EACH(watch, *watches) {
        const char *boot = or_else(boot_of(watch), watch->run_id);
        struct result **first = boot ? (struct result **)index_slot(&by_boot, boot) : NULL;
        if (!first || !*first) {
            watches->items[kept++] = watch;
            if (first)
                *first = watch;
            continue;
        }
        EACH(vm, watch_of(watch)->rows) {
            if (may_be_counted(watch_of(*first), vm))
                result_warn(into,
                            "%s is another watch of a host that is counted already, so the VMs in "
                            "both count once.",
                            watch->file);
            else
                PUSH(watch_of(*first)->rows, vm);
        }
    }
    watches->count = kept;
}

void rates_add(struct exit_rates *rates, const struct result *result)
{
    if (result->kind == &watch_kind)
        add_watch(rates, result);
    else if (result_is(result, KIND_IS_OF_REAL_VMM))
        add_wrap(rates, result);
}

static struct interval with_bounds(struct interval figure)
{
    return (struct interval){figure.value, fmin(figure.low, figure.value),
                             fmax(figure.high, figure.value), NAN};
}

size_t rates_of_host(const struct exit_rates *rates, size_t first, struct exit_rate *sum)
{
    bool lacks_all_exits = false;
    size_t count = 0;

    *sum = (struct exit_rate){.mean = {0, 0, 0, NAN}, .origin = rates->items[first].origin};
    for (const struct exit_rate *rate = rates->items + first;
         first + count < rates->count && rate->origin == sum->origin; rate++, count++) {
        double presence = rate->presence > 0 ? rate->presence : 1;
        sum->mean = interval_sum(sum->mean, interval_scaled(with_bounds(rate->mean), presence));
        /* Where a VM lacks one of these counts, its exits to userspace are a lower bound. */
        sum->all_exits += presence * fmax(rate->all_exits, rate->mean.value);
        sum->reloads += presence * fmax(rate->reloads, rate->mean.value);
        lacks_all_exits |= !rate->is_total && rate->all_exits == 0 && rate->mean.value > 0;
        sum->vcpus += fmax(rate->vcpus, 1);
        sum->is_total |= rate->is_total;
    }
    if (lacks_all_exits)
        sum->all_exits = 0;
    sum->mean.low = fmax(sum->mean.low, 0);
    return count;
}

bool rate_of_watch(const struct result *watch, struct exit_rate *sum)
{
    SCOPED(exit_rates) rates = {0};

    *sum = (struct exit_rate){.mean = {0, 0, 0, NAN}, .origin = watch};
    rates_add(&rates, watch);
    if (rates.count)
        rates_of_host(&rates, 0, sum);
    return rates.count || (watch_of(watch)->sources.count && !watch_of(watch)->rows.count);
}

const char *setup_of(const struct result *result)
{
    struct host_key key = host_key_of(result);

    return textf("%s\n%s\n%s", or_else(key.cpu, ""), or_else(key.kernel, ""),
                 or_else(key.vmscape, ""));
}

/* Containers and recorded hosts can share the id of a boot, so the setup counts too. */
const char *boot_of(const struct result *result)
{
    return result->boot_id ? textf("%s\n%s", result->boot_id, setup_of(result)) : NULL;
}
