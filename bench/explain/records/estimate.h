/* The bodies of the results of kinds estimate and fleet, which both say what costs come to. */
#pragma once

#include "bench/result/identity.h"

/* What a mitigation takes at some rate of exits. */
struct usage {
    struct interval user_exits_per_second, cores, saving;
    double events_per_second; /* that it was multiplied by */
    double cores_at_most;     /* if each time that a vCPU gives up its CPU, another task pays */
    bool lower_bound, misses_exits; /* the second: it runs on every VM exit, and few were counted */
    bool rough;                     /* the cost was measured with no VM */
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
    double host_count, mitigated, qualifying, unpriced, uncounted;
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
