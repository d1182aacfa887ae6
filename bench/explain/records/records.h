/* The bodies of the results of kinds watch, estimate, fleet and explain. */
#pragma once

#include "bench/compare/turns/command.h"
#include "bench/result/identity.h"
#include "bench/result/kernel.h"

/* watch.c */
struct reason_rate {
    const char *name;
    double user_exits, per_second;
};

struct vm_row {
    const char *vm, *source;
    enum row_status status;
    const char *reason, *note;
    int64_t pid, vcpus;
    struct interval user_exits_per_second;
    double peak, user_exits, seconds;
    double exits_per_second, reloads_per_second; /* see enum vm_counter */
    LIST(struct reason_rate *) reasons;
};

struct watch_body {
    LIST(struct vm_row *) rows;
    struct texts sources;
    double online_cpus, switches_per_second, faults_per_second, system_calls_per_second;
    bool is_absent; /* it only stands for a measured host; never saved */
};

/* Its exits to userspace a second over a whole watch, of which it may have lived only a part. */
double vm_rate_over(const struct vm_row *vm, double seconds);

schema_fn watch_schema, vm_row_schema, reason_schema;

extern const struct kind watch_kind;

static inline struct watch_body *watch_of(const struct result *result)
{
    return result->body;
}

/* estimate.c. What a mitigation takes at some rate of exits. */
struct usage {
    struct interval user_exits_per_second, cores, saving;
    double events_per_second; /* that it was multiplied by */
    double cores_at_most;     /* if each time that a vCPU gives up its CPU, another task pays */
    bool lower_bound;
    bool misses_exits; /* it runs on every VM exit, and only those to userspace were counted */
    bool rough;        /* the cost was measured with no VM */
};

/* Whether cores_at_most is far enough above cores to be worth saying. */
static inline bool usage_can_rise(const struct usage *usage)
{
    return usage->cores_at_most > 1.1 * usage->cores.value;
}

/* One mitigation on one VM, one host or all hosts. */
struct estimate_row {
    struct row row;
    const char *vm, *host;
    const char *cost_from; /* which figure was used, in words */
    struct usage usage;
    struct interval cores_if_shared;
    enum flag upper_bound;
    bool exceeds_vcpus;
    enum flag applies;     /* the kernel runs it now, or it could replace what the kernel runs */
    const char *no_saving; /* why not */
    double vms;
};

NAMED_LIST(estimate_rows, struct estimate_row *);

/* Against VMSCAPE, the worst first. */
enum protection {
    PROTECTION_UNSTATED,
    UNPROTECTED,
    NO_EFFECT,
    PROTECTION_UNKNOWN,
    PROTECTED,
    NOT_AFFECTED,
    PROTECTIONS
};

/* What the kernel's barrier takes of a host or a VM today, and what a BHB clear would give back. */
struct cores_used {
    const char *host, *vm;
    const char *name;      /* for people */
    const char *mitigated; /* the barrier, in words; NULL if there is none */
    enum protection protection;
    const char *doubt;            /* why it is neither protected nor unprotected */
    enum flag qualifies, counted; /* the second: its VMs' exits were seen */
    const char *cpu, *time;
    double seconds, online_cpus; /* of its watch */
    struct interval share;       /* of its CPUs, in percent */
    struct interval would_take;  /* cores, if an unprotected host ran IBPB */
    double vms;
    struct usage usage;
    const char *reason; /* why it has no figure */
};

NAMED_LIST(cores_used_list, struct cores_used *);

struct fleet_summary {
    const char *conclusion;
    double host_count;
    int64_t mitigated, qualifying, unpriced, uncounted; /* hosts */
    double vms, covered_vms, online_cpus;
    struct usage usage;
    struct cores_used_list hosts, dearest_vms;
    size_t in_state[PROTECTIONS]; /* hosts; never saved */
};

struct estimate_body {
    double exit_rate, peak_exit_rate;
    enum flag upper_bound;
    bool counts_all_exits; /* exit_rate does */
    /* Never saved. What the assumptions are made from: */
    bool has_own_vmm, has_rate_interval, is_from_wrap, any_cpu;
    double log_seconds;
    struct texts assumptions;
    double vms;
    struct fleet_summary summary; /* if there were watches */
    struct estimate_rows rows, hosts, total;
};

struct fleet_body {
    struct host_groups groups;
    struct fleet_summary summary; /* if there were watches */
    struct results cores; /* if they are the few results of one log of the boot image: each whole */
};

schema_fn estimate_schema, estimate_row_schema, cores_used_schema, fleet_schema, usage_schema,
    fleet_summary_schema;
typedef struct usage usage_schema_type;
typedef struct fleet_summary fleet_summary_schema_type;

extern name_list protection_names;
/* The group that a row of a fleet names, or NULL. */
const struct host_group *group_of_row(const struct result *fleet, const struct row *row);

extern const struct kind estimate_kind, fleet_kind;

static inline struct estimate_body *estimate_of(const struct result *result)
{
    return result->body;
}

static inline struct fleet_body *fleet_of(const struct result *result)
{
    return result->body;
}

/* explanation.c */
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
