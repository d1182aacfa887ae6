/* A log-linear histogram. */
#include "bench/stats/histogram.h"

#include <math.h>

size_t histogram_bucket(uint32_t value)
{
    if (value < 128)
        return value;
    unsigned shift = 25 - (unsigned)__builtin_clz(value);
    return (size_t)shift * 64 + (value >> shift);
}

uint64_t histogram_edge(size_t bucket)
{
    return bucket < 128 ? bucket : (uint64_t)(64 + bucket % 64) << (bucket / 64 - 1);
}

void histogram_add(struct histogram *histogram, const uint32_t *samples, size_t count)
{
    histogram->count += count;
    for (size_t i = 0; i < count; i++) {
        histogram->sum += samples[i];
        histogram->buckets[histogram_bucket(samples[i])]++;
    }
}

void histogram_merge(struct histogram *sum, const struct histogram *more)
{
    sum->count += more->count;
    sum->sum += more->sum;
    for (size_t b = 0; more->count && b < HISTOGRAM_BUCKETS; b++)
        sum->buckets[b] += more->buckets[b];
}

double histogram_quantile(const struct histogram *histogram, double fraction)
{
    double left = fraction * (double)histogram->count;
    for (size_t b = 0; b < HISTOGRAM_BUCKETS; b++) {
        double here = (double)histogram->buckets[b];
        if (here > 0 && left <= here)
            return (double)histogram_edge(b) +
                   (double)(histogram_edge(b + 1) - 1 - histogram_edge(b)) * left / here;
        left -= here;
    }
    return NAN;
}
