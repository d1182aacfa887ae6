/* The body of a result of kind compare. */
#pragma once

#include "bench/result/result.h"

/* One figure on the two sides. */
struct change {
    double old, new; /* each side's centre, of the kind that the test compares */
    struct interval shift, percent;
    const char *test_name; /* NULL: too few runs */
    struct test test;
};

struct change_row {
    struct row_key key;
    const char *column; /* the label of its new side */
    const char *metric, *unit, *note;
    const char *on_top_of; /* on both sides */
    const char *state;     /* of the core in the rounds compared; NULL if neither side knew it */
    bool unverified;
    struct texts differences; /* in what ran on the two sides */
    double old_runs, new_runs, old_boots, new_boots;
    struct change main, cost;
    double tsc_hz; /* of the old side */
    enum flag per_user_exit, regression;

    /* Never saved: */
    bool has_route_call; /* its change includes a system call that only one side makes */
    bool newly_fails;
};

struct unmatched_row {
    struct row_key key;
    const char *column, *only_in, *other_side;
};

struct difference {
    const char *name, *old, *new, *column;
};

struct comparison {
    struct texts labels;
    LIST(struct change_row *) rows;
    LIST(struct unmatched_row *) unmatched;
    LIST(struct difference *) host_differences;
    struct properties host_in_common;
};

extern const struct schema comparison_schema, change_row_schema, unmatched_schema;
