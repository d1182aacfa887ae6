/* The body of a result of kind estimate, and the summary that a fleet has of the same. */
#pragma once

#include "bench/result/result.h"

/* One mitigation on one VM, one host or all hosts. */
struct estimate_row {
    struct row row;
    const char *vm, *host;
    const char *cost_from; /* which figure was used, in words */
    struct interval user_exits_per_second, cores, cores_if_shared, saving;
    bool lower_bound, exceeds_vcpus;
    bool rough; /* the cost was measured with no VM */
};

struct estimate_rows {
    struct estimate_row **items;
    size_t count;
};

struct estimate_body {
    double exit_rate, peak_exit_rate;
    enum flag upper_bound;
    struct texts assumptions;
    struct estimate_rows rows, hosts, total;
};

/* What the kernel's barrier takes of a host or a VM today, and what a BHB clear would give back. */
struct cores_used {
    const char *host, *vm;
    const char *mitigated; /* the barrier, in words; NULL if there is none */
    enum flag qualifies;
    double vms;
    struct interval user_exits_per_second, cores, saving;
    bool lower_bound, rough;
    const char *reason; /* why it has no figure */
};

struct cores_used_list {
    struct cores_used **items;
    size_t count;
};

struct fleet_summary {
    double host_count, mitigated, qualifying, unpriced;
    struct interval cores, saving;
    bool lower_bound, rough;
    struct cores_used_list hosts, dearest_vms; /* the dearest first */
};

extern const struct schema estimate_schema, estimate_row_schema, cores_used_schema,
    fleet_summary_schema;
