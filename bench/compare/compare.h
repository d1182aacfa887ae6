/* Old against new: each row's change, the differences between the hosts, gates and trends. */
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

/* A comparison uses its results up, so one that is still needed goes in as a copy. */
void side_add_copy(struct side *side, const struct result *result);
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

/* figure.c. The state and the unit in which runs can be set against each other. */
struct figure_choice {
    enum metric metric; /* CYCLES, COST or RATE */
    enum core_state state;
    enum unit unit; /* that of the quoted figures, where they have one in common */
    double share;   /* of the runs that have that state, in the pool that has it least */
    /* The names in results. The first is NULL if no run has the core alone or shared. */
    const char *state_name, *unit_name;
};

/*
 * The best state that at least that share of each pool's runs has, or else that the most of them
 * have. The pools may be the same.
 */
struct figure_choice figure_choose(const struct pool *old, const struct pool *new,
                                   enum metric metric, double least_share);
/* No figure if the run lacks that state. */
struct interval run_figure(const struct run *run, struct figure_choice choice);

/* gate.c. The gate of --fail-above, for compare and check. */
enum gate_scope {
    GATE_BOTH,
    GATE_COST,
    GATE_ROUND_TRIP,
    GATE_QUOTED /* the cost, or if it has none the round trip */
};

struct regression_gate {
    double limit; /* in percent, or in the unit of each row */
    bool is_percent;
    bool is_strict;        /* a missing row is a finding */
    bool needs_effects;    /* an effect that the old side may have had must be shown again */
    bool needs_proof;      /* that a rise is above the limit, and not only above 0 */
    bool judges_code_only; /* only a sequence differs between the sides */
    bool judges_new_rows;  /* one that only the new side has is then no pass */
    enum gate_scope scope;

    /* Kept by gate_comparison(): */
    size_t tested, failed;
    const char *first_reason[JUDGED_FAIL + 1];
};

/* Judges each row. Gives STATUS_FINDING for a rise, and STATUS_USAGE where it cannot tell. */
int gate_comparison(struct regression_gate *gate, struct result *result);

/* trend.c. Follows each row through many results in order of time, and finds where it stepped. */
struct trend_builder {
    struct result *result;
    struct pools pools;
};

struct trend_builder trend_open(void);
/* As with a fleet, the result must last until the end, and most of it is freed. */
void trend_add(struct trend_builder *builder, struct result *result);
int trend_finish(struct trend_builder *builder);
