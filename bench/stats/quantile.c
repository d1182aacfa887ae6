/* Order statistics. */
#include "bench/stats/stats.h"

static int ascending(const void *a, const void *b)
{
    return compare_numbers(*(const double *)a, *(const double *)b);
}

void sort_values(double *values, size_t count)
{
    sort(values, count, sizeof(*values), ascending);
}

double quantile(const double *sorted, size_t count, double fraction)
{
    if (!count)
        return NAN;
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position, above = LEAST(below + 1, count - 1);
    return sorted[below] + (sorted[above] - sorted[below]) * (position - (double)below);
}

double mean_of(const double *values, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

double robust_deviation(const double *values, size_t count, double *median)
{
    const double of_a_normal = 1.4826;
    SCOPED_POINTER(double) sorted = duplicate(values, count * sizeof(*values));

    sort_values(sorted, count);
    *median = quantile(sorted, count, 0.5);
    for (size_t i = 0; i < count; i++)
        sorted[i] = fabs(sorted[i] - *median);
    sort_values(sorted, count);
    return of_a_normal * quantile(sorted, count, 0.5);
}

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
