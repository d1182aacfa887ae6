/* The exit rates that our own results hold. */
#include <math.h>

#include "bench/analysis/estimate/costs.h"
#include "bench/result/watch.h"

static void add_watch(struct exit_rates *rates, struct result *result)
{
    const struct watch_body *body = result_read_body(result, &watch_schema);

    EACH(row, body->rows) {
        struct exit_rate rate = {.vm = or_else(row->vm, "?"),
                                 .mean = row->user_exits_per_second,
                                 .peak = fmax(row->peak, 0),
                                 .vcpus = fmax(row->vcpus, 0),
                                 .origin = result};
        double most = 0;
        if (row->status != ROW_OK || !(rate.mean.value >= 0))
            continue;
        if (row->note)
            rate.presence = fmin(row->user_exits / rate.mean.value / result->method.seconds, 1);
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
    struct index seen = {0};
    double most = 0;

    EACH(row, result->rows) {
        if (!(row->exits_per_second > 0) || index_repeats(&seen, key_subject(&row->key)))
            continue;
        rate.mean.value += row->exits_per_second;
        if (row->exits_per_second > most)
            rate.reason = row->key.exit;
        most = fmax(most, row->exits_per_second);
    }
    index_free(&seen);
    rate.vcpus = fmax(result->method.vcpu_threads / fmax(result->method.launches, 1), 0);
    rate.caveat = "The rate is that of a wrapped run, which the mitigations themselves slowed.";
    if (most > 0)
        PUSH(*rates, rate);
}

void rates_add(struct exit_rates *rates, struct result *result)
{
    if (same_text(result->kind, "watch"))
        add_watch(rates, result);
    else if (same_text(result->kind, "wrap"))
        add_wrap(rates, result);
}

static struct interval with_bounds(struct interval figure)
{
    return (struct interval){figure.value, fmin(figure.low, figure.value),
                             fmax(figure.high, figure.value), NAN};
}

size_t rates_of_host(const struct exit_rates *rates, size_t first, struct exit_rate *sum)
{
    size_t count = 0;

    *sum = (struct exit_rate){.mean = {0, 0, 0, NAN}, .origin = rates->items[first].origin};
    for (const struct exit_rate *rate = rates->items + first;
         first + count < rates->count && rate->origin == sum->origin; rate++, count++) {
        sum->mean =
            interval_sum(sum->mean, interval_scaled(with_bounds(rate->mean),
                                                    rate->presence > 0 ? rate->presence : 1));
        sum->vcpus += fmax(rate->vcpus, 1);
        sum->is_total |= rate->is_total;
    }
    sum->mean.low = fmax(sum->mean.low, 0);
    return count;
}
