/*
 * A subject is what a plan's mitigations are measured on: an exit, an exit reason or a workload.
 * It has a row for each of them, and a ledger.
 *
 * During a launch, perhaps in a child process, push blocks with subject_add() and counts with
 * ledger_count(). The launch runner then moves the launch's figures into the rows.
 */
#pragma once

#include "bench/measure/session.h"
#include "bench/stats/histogram.h"

enum { CURVE_EXITS = BLOCK_EXITS - BLOCK_WARM_UP };

/* What one launch saw right after a barrier, in TSC cycles. */
struct after_barrier {
    uint64_t runs; /* of the barrier; 0 if it was not looked at */
    double excess[CURVE_EXITS], plain, route_cost;
    double clock; /* as core_clock() has it, but not in hundredths */
    enum core_state state;
};

/* What a launch writes. In shared memory. */
struct launch_data {
    struct ledger ledger;
    struct after_barrier after[MAX_MITIGATIONS + 1]; /* by plan entry */
    struct histogram trips[];                        /* by treatment */
};

struct subject {
    struct session *session;
    struct row *rows[MAX_MITIGATIONS + 1]; /* by plan entry; NULL where it has none */
    struct launch_data *launch_data;
    size_t launch_data_size;

    /* For its maker to set: */
    struct expectation expected;
    uint32_t stretches; /* parts of a launch that stand in for launches; 1 unless there is one */

    /* Adds values that follow from the ledger's for this launch. May be NULL. */
    void (*derive)(const struct subject *subject, size_t entry, struct series *launches);

    /* By treatment, over all launches that counted: */
    struct counts counts[ARENA_SLOTS];
    struct histogram *trips;
};

struct subject_spec {
    const char *exit, *workload;
    enum reach reach;
    uint32_t channels; /* how many of enum channel its blocks can have */
    /* If set, the only entry that gets a row, and this treatment runs alone with no control. */
    const struct plan_entry *held;
    uint32_t held_treatment;
};

/* The pair that such a subject has for that plan entry. */
struct pair subject_pair(const struct plan *plan, struct subject_spec spec, size_t entry);
struct subject *subject_open(struct session *session, struct subject_spec spec);
/* Sets the status of every row that is ok. The last argument says if the user named it. */
void subject_set_status(struct subject *subject, enum row_status status, const char *reason,
                        bool requested_by_name);
/* Gives each plan entry its pair for the next launch. False if no row is ok. */
bool subject_choose_pairs(struct subject *subject, struct pair *pairs);

/* trips are the block's round trips, or NULL. */
void subject_add(struct subject *subject, const struct block *block, const uint32_t *trips);
/* After a launch: checks its counts and adds its figures, or forgets a launch that was lost. */
void subject_collect(struct subject *subject);
void subject_clear(struct subject *subject);
/* After the last launch. It lets the launch data go. */
void subject_finish(struct subject *subject);
