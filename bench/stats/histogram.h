/* Every sample, in fixed memory: trimmed figures hide the slow exits that throughput feels. */
#pragma once

#include "lib/method/base.h"

/* 64 buckets to each power of two, so a bucket is at most 1.6% wide. */
enum { HISTOGRAM_BUCKETS = 27 * 64 };

struct histogram {
    uint64_t count, sum;
    uint64_t buckets[HISTOGRAM_BUCKETS];
};

size_t histogram_bucket(uint32_t value);

/* The lowest value of a bucket, or of the one past the last. */
uint64_t histogram_edge(size_t bucket);

void histogram_add(struct histogram *histogram, const uint32_t *samples, size_t count);
void histogram_merge(struct histogram *sum, const struct histogram *more);
double histogram_quantile(const struct histogram *histogram, double fraction);
