/* Old against new: each row's change, and each difference between the hosts. */
#pragma once

#include "bench/analysis/pool.h"
#include "bench/result/comparison.h"

/* The first side is the old one, and each of the others gives a column. */
struct side {
    const char *label;
    struct results results;
    struct pools pools; /* while it is being compared */
};

/* The caller frees the result. */
struct result *compare_sides(struct side *sides, size_t count);
/* gate.c. STATUS_FINDING if a row is slower by more than the limit, in percent or cycles. */
int compare_gate(struct result *result, double limit, bool is_percent, struct error *error);

/* change.c. Fills in the figures and tests of a row. among is the number of rows in its column. */
void change_measure(struct change_row *row, const struct pool *old, const struct pool *new,
                    size_t among);
/* host_differences.c */
void compare_hosts(struct result *result, const struct side *sides, size_t count);
