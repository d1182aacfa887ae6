/*
 * From launches to a figure and its error. This is the only statement of that rule, and it is in
 * integers so that the boot image can use it too.
 */
#pragma once

#include "lib/method/base.h"

enum {
    TRIMMED_ONE_IN = 5,      /* of the launches, at each end */
    BATCHES = 6,             /* of consecutive launches */
    LARGEST_GAP = 100000000, /* between values; beyond it the squares would overflow */
};

struct integer_estimate {
    int64_t value;
    uint64_t variance; /* of the difference between this run's value and the next run's */
    uint64_t freedom;
};

/*
 * The trimmed mean of 2 or more launches in time order. Its error is Tukey and McLaughlin's, but
 * taken across batches, because launches that are close in time share the machine's state.
 * work has room for count.
 */
struct integer_estimate integer_estimate(const int64_t *values, uint32_t count, int64_t *work);

/* The degrees of freedom of that error. */
uint32_t estimate_freedom(uint32_t count);
/* Sorts values, and gives their mean without so many at each end. */
int64_t trimmed_average(int64_t *values, uint32_t count, uint32_t dropped);
