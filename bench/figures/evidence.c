/* Makes intervals from series of launches, and verdicts from families of tests. */
#include <math.h>
#include <stdlib.h>

#include "bench/figures/summarise.h"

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
    EACH(value, *a) {
        if (b)
            value -= value_at < b->count ? b->items[value_at] : NAN;
        if (isfinite(value))
            PUSH(known, value);
    }
    return known;
}

struct interval across_values(const struct series *a, const struct series *b, centre_of *centre)
{
    SCOPED struct series known = without_gaps(a, b);
    struct interval figure = NO_FIGURE;
    if (known.count >= 2)
        figure = centre_interval(centre(known.items, known.count));
    return figure;
}

struct interval across_launches(const struct series *a, const struct series *b)
{
    return across_values(a, b, serial_centre);
}

struct centre cost_centre(const double *values, size_t count)
{
    struct centre centre = serial_centre(values, count);

    centre.variance += LEAST_COST_ERROR * LEAST_COST_ERROR;
    return centre;
}

struct interval costs_across_launches(const struct series *a, const struct series *b)
{
    return across_values(a, b, cost_centre);
}

void family_add(struct family *family, struct test *test, struct interval slowdown)
{
    test->p = slowdown.p;
    PUSH(family->tests, test);
    PUSH(family->slowdowns, slowdown);
}

void family_judge(struct family *family, double level)
{
    double *p = allocate(family->tests.count, sizeof(*p));
    EACH(test, family->tests) {
        p[test_at] = isnan(test->p) ? 1 : test->p;
    }
    holm_adjust(p, family->tests.count);
    EACH(test, family->tests) {
        struct interval slowdown = family->slowdowns.items[test_at];
        test->p = p[test_at];
        test->verdict = slowdown.value > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
        if (test->p < level && slowdown.value != 0)
            continue;
        test->verdict = VERDICT_INDISTINGUISHABLE;
        test->detectable =
            detectable_difference(slowdown, INTERVAL_LEVEL, level / (double)family->tests.count);
    }
    free(p);
    free(family->tests.items);
    free(family->slowdowns.items);
    *family = (struct family){0};
}
