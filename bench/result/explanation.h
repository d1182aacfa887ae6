/* The body of a result of `explain`. */
#pragma once

#include "bench/result/estimate.h"
#include "bench/result/kernel.h"

enum share_basis { SHARE_UNSTATED, SHARE_MEASURED, SHARE_COUNTED, SHARE_UNPRICED };

/* One thing that a kernel runs, for one of its vulnerability files. */
struct priced_step {
    const char *host, *vulnerability;
    const char *flaw, *step, *when, *prevents; /* for people */
    const char *boot_option;
    const char *mitigation; /* that was timed for it */
    struct texts paid_on;
    enum row_status status;
    const char *reason;  /* why it has no cost */
    const char *same_as; /* the file whose row counts this step, which runs once for both */
    struct interval cost, cost_ns;
    struct texts core_types;        /* of a hybrid CPU, that the cost's range spans */
    struct interval cores_per_100k; /* where a rate is unknown */
    struct usage usage;
    enum share_basis basis;
    struct interval share; /* of the program's CPU time, in percent */
    enum flag in_use;      /* of a control that a process sets: the program runs with it today */

    /* Never saved: */
    enum kernel_action action;
    uint32_t events;
};

/* The controls that a process can set for itself. */
enum control { CONTROL_NONE, CONTROL_STORE_BYPASS, CONTROL_INDIRECT_BRANCH, CONTROLS };

/* What a program did, with its children and threads. */
struct program_counts {
    const char *command_digest;
    double seconds, cpu_seconds;
    double events[COUNTED_EVENTS]; /* NAN where it could not be counted */
    struct texts at_least;         /* the names of the counts that are partial */
    enum flag uses[CONTROLS];      /* never saved */
};

struct explanation {
    const char *conclusion;
    LIST(struct priced_step *) rows;
    struct texts remarks, vulnerable;
    struct program_counts workload;
    double system_call_ns, unattributed_ns;
    struct fleet_summary summary; /* of several hosts */

    /* Never saved. What the remarks are made from: */
    enum flag has_vms;
    bool counts_calls, was_repeated, is_of_process;
};

schema_fn explanation_schema, priced_step_schema, program_counts_schema;
