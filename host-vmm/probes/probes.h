/* What `verify` times and counts. All of it stays inside one process of ours. For children only. */
#pragma once

#include "guest/shared/effect.h"
#include "host-vmm/base/error.h"

/* stepping.c. Neither count includes the call to the sequence or its final return. */
struct branch_counts {
    uint64_t taken;
    int64_t unmatched_calls;
};

struct branch_counts count_branches(struct callable callable, uint64_t *runs);

/*
 * predictors.c. The cycles that a branch saves when its direction repeats that of an earlier one,
 * with the callable between the two. Without linked, it never repeats it: the answer should be 0.
 */
double history_gain(struct callable callable, uint64_t *runs, bool linked, uint64_t *random);

/* The cycles that 16 pending returns take after the callable has run. */
double returns_time(struct callable callable, uint64_t *runs);

/* Controls: so many taken jumps, and a return that leaves the return predictor out of step. */
struct code jumps_code(uint32_t count);
extern const struct code skewed_return;
