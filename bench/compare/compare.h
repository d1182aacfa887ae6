/* Old against new: each row's change, and each difference between the hosts. */
#pragma once

#include "bench/compare/pool.h"
#include "bench/result/comparison.h"

/* The first side is the old one, and each of the others gives a column. */
struct side {
    const char *label;
    struct results results;
    struct pools pools; /* while it is being compared */
};

/* The caller frees the result. */
struct result *compare_sides(struct side *sides, size_t count);

/* change.c. Fills in a row's figures and verdicts, as one of so many tests that are judged
 * together. */
void change_measure(struct change_row *row, const struct pool *old, const struct pool *new,
                    size_t tests);
size_t change_tests(const struct row *row);
/* compare.c. Rows with equal keys answer to each other. */
const char *match_key(const struct result *result, const struct row *row);
/* host_differences.c */
void compare_hosts(struct result *result, const struct side *sides, size_t count);
/* Appends each setting that differs. What is the same goes into common. */
void find_host_differences(const struct results *old, const struct results *new, const char *column,
                           struct differences *differences, struct properties *common);
