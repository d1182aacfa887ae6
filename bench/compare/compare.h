/* Old against new: each row's change, and each difference between the hosts. */
#pragma once

#include "bench/compare/pool.h"
#include "bench/compare/records/comparison.h"

/* The first side is the old one, and each of the others gives a column. */
struct side {
    const char *label;
    struct results results;
    struct pools pools; /* while it is being compared */
};

struct test_terms {
    size_t tests;   /* that are judged together; for compare_sides(), the looks that it takes */
    bool in_rounds; /* the sides took turns, and each one's runs are in that order */
    bool gives_no_verdict; /* the runs did not do the same work */
    bool expects_one_boot; /* so that this is no cause for a warning */
    double least_share;    /* of a side's runs that must have a state; the others are left out */
};
/* One look at runs that were made apart, of which none is left out. */
#define ONE_LOOK ((struct test_terms){.tests = 1, .least_share = 1})

/* The caller frees the result. */
struct result *compare_sides(struct side *sides, size_t count, struct test_terms terms);

/* change.c. Fills in a row's figures and verdicts. */
void change_measure(struct change_row *row, const struct pool *old, const struct pool *new,
                    struct test_terms terms);
size_t change_tests(const struct row *row);
/* compare.c. Rows with equal keys answer to each other. */
const char *match_key(const struct result *result, const struct row *row);
/* host_differences.c */
void compare_hosts(struct result *result, const struct side *sides, size_t count);
/* Appends each setting that differs. What is the same goes into common. */
void find_host_differences(const struct results *old, const struct results *new, const char *column,
                           struct differences *differences, struct properties *common);

/* Whether every change is known well enough to stop: to half its size, or to be within 1%. */
bool comparison_is_clear(const struct comparison *comparison);
