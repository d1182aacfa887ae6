/* The body of a result of `explain`. */
#pragma once

#include "bench/compare/turns/command.h"
#include "bench/explain/records/estimate.h"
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
    double share_at_most;  /* if it ran on every event on which it may */
    enum flag in_use;      /* of a control that a process sets: the program runs with it today */

    /* Never saved: */
    enum kernel_action action;
    uint32_t events;
};

/* What a program did, with its children and threads. */
struct program_counts {
    const char *command_digest;
    double seconds, cpu_seconds, system_seconds;
    double counting_seconds;            /* that the counting took; the times above are without it */
    double events[COUNTED_EVENTS];      /* NAN where it could not be counted */
    struct texts at_least, approximate; /* the names of the counts that are not exact */

    /* Never saved: */
    enum flag uses[CONTROLS];
    double unsorted_seconds; /* of its CPU time, any of which may have been in the kernel */
    double traced_calls, new_processes;
    bool goes_on, has_ended; /* a command left processes running; a watched process ended */
};

/* A loop of empty entries to the kernel, in seconds: one entry, the loop, and its system time. */
struct event_loop {
    double each, whole, system;
};

/* How this kernel accounts for time. At each tick of its timer, it notes which mode was running. */
struct accounting {
    double tick;
    struct event_loop calls;
    double fault;           /* the time of the cheapest page fault */
    double tracing;         /* what counting adds to a system call */
    double interrupt_share; /* of a busy CPU's time */
};

struct explanation {
    const char *conclusion;
    LIST(struct priced_step *) rows;
    struct texts remarks, notes; /* what to do; and what only --verbose shows */
    struct texts vulnerable;
    struct program_counts workload;
    struct interval ceiling; /* in percent of the CPU time; its low end is what was counted */
    double ceiling_cores;
    struct texts leaves_out; /* the costs that are outside the ceiling */
    double system_call_ns, unattributed_ns;
    struct fleet_summary summary; /* of several hosts */

    /* Never saved. What the sentences are made from: */
    enum flag has_vms;
    enum counted_event main_event; /* that brings the program into the kernel */
    bool counts_calls, was_repeated, is_of_process, is_too_brief, leaves_out_much;
};

schema_fn explanation_schema, priced_step_schema, program_counts_schema;

extern const struct kind explain_kind;

static inline struct explanation *explanation_of(const struct result *result)
{
    return result->body;
}
