/* Makes intervals from series of launches, and verdicts from intervals. */
#include "bench/measure/figures/figures.h"

/*
 * In cycles. A short loop can repeat to the hundredth in every launch, and two copies of one
 * sequence still differ by a few hundredths. No number of launches shows that error.
 */
#define LEAST_COST_ERROR 0.05

size_t known_values(const struct series *series)
{
    size_t count = 0;
    EACH(value, *series) {
        if (isfinite(value))
            count++;
    }
    return count;
}

struct series without_gaps(const struct series *a, const struct series *b)
{
    struct series known = {0};
    EACH_AT(value_at, value, *a) {
        if (b)
            value -= value_at < b->count ? b->items[value_at] : NAN;
        if (isfinite(value))
            PUSH(known, value);
    }
    return known;
}

struct interval across_values(const struct series *a, const struct series *b, centre_of *centre)
{
    SCOPED(series) known = without_gaps(a, b);
    struct interval figure = NO_FIGURE;
    if (known.count >= 2)
        figure = centre_interval(centre(known.items, known.count));
    return figure;
}

struct interval across_launches(const struct series *launches)
{
    return across_values(launches, NULL, launch_centre);
}

static struct centre cost_centre(const double *values, size_t count)
{
    struct centre centre = launch_centre(values, count);

    centre.variance += LEAST_COST_ERROR * LEAST_COST_ERROR;
    return centre;
}

struct interval costs_across_launches(const struct series *launches)
{
    return across_values(launches, NULL, cost_centre);
}

struct test test_of(struct interval slowdown, double level)
{
    /* A level below that of one interval is a correction for the number of tests. */
    struct test test = {.p = fmin(slowdown.p * INTERVAL_LEVEL / level, 1), .detectable = NAN};

    if (isnan(slowdown.low))
        return (struct test){VERDICT_TOO_FEW, NAN, NAN};
    if (isnan(slowdown.p))
        test.p = normal_p(slowdown);
    if (slowdown.low > 0 || slowdown.high < 0) {
        test.verdict = slowdown.value > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
        return test;
    }
    test.verdict = VERDICT_INDISTINGUISHABLE;
    test.detectable = detectable_difference(slowdown, level, level);
    return test;
}
