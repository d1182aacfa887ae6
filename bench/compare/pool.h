/* Gathers like rows from many results, for every command that reads more than one. */
#pragma once

#include "bench/result/identity.h"

/* What is kept of one row, so that ten thousand results stay small. */
struct run {
    const struct result *result;
    const struct row *row; /* NULL unless it is a pool's first, or holds another tool's runs */
    const struct pool *pool;
    size_t order; /* in which its result was added */
    enum row_rounds rounds;
    struct quoted_marks quoted;
    enum effect_verdict effect;
    bool has_route_call; /* in its round trip, for lack of a plain one to go by */
    double values[METRICS], user_exits, launch_count, iterations;
    struct interval rate;
    struct run_state {
        struct interval round_trip, cost; /* in the quoted unit */
        double launch_count;
    } states[STATES];
};

NAMED_LIST(runs, struct run);

/* The rows that have one key and ran the same thing on like hosts, or that all gave no figure. */
struct pool {
    const struct host_group *group;
    const struct row *row; /* the first */
    const char *key, *variant;
    struct runs runs;
    struct pool *next; /* of the same key */
    size_t number;
    bool matched; /* for compare */
};

/* Start it zeroed, but for the first two fields. */
struct pools {
    enum likeness level;
    /* A key that holds across groups. With NULL, keys hold within a group and states stay apart. */
    const char *(*key_of)(const struct result *result, const struct row *row);
    struct host_groups groups;
    LIST(struct pool *) all;
    size_t results;
    struct index by_host, by_key, by_variant, seen;
};

/*
 * Frees what the pools do not need of the result, which must outlive them. A run that was added
 * before counts once: the answer is then false, and into has a warning.
 */
bool pools_add(struct pools *pools, struct result *result, struct result *into);
/* The first of those with that key, or NULL. */
struct pool *pools_find(struct pools *pools, const char *key);

/* By time, and in the order given where results have the same time or none. */
void sort_runs(struct runs *runs);

/* The values of one figure across a pool. */
struct readings {
    struct series values;
    struct series by_boot; /* each boot's mean; a result that names no boot is one of its own */
    struct texts files;    /* of each value */
};

/* value_of may give NAN. Another tool's row gives its runs of the metric instead. */
struct readings pool_readings(const struct pool *pool, enum metric metric,
                              double (*value_of)(const struct run *run, const void *choice),
                              const void *choice);
void readings_free(struct readings *readings);
FREED_BY(readings, readings_free);
