/* Many machines' results: summarised within groups of like hosts, and never across them. */
#pragma once

#include "bench/analysis/boots.h"
#include "bench/result/estimate.h"
#include "bench/result/identity.h"

struct group {
    struct host_key key;
    double number, results, tsc_hz;

    /* Never saved: */
    struct group *next; /* of the same key, with another TSC rate */
    const char *file;   /* of its first result */
    struct texts warnings;
    struct index by_key;
    LIST(struct pooled_row *) rows;
};

struct fleet_body {
    LIST(struct group *) groups;
    struct fleet_summary summary; /* if there were watches */
};

extern const struct schema fleet_schema;

/* Results are added one at a time, and need not be kept. */
struct fleet {
    struct result *result;
    struct index groups, runs;
};

void fleet_open(struct fleet *fleet);
void fleet_add(struct fleet *fleet, const struct result *result);
/* The caller frees the result. */
struct result *fleet_finish(struct fleet *fleet);
