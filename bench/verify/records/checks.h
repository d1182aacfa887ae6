/* The bodies of the results whose rows are checks: those of verify and isolation. */
#pragma once

#include "bench/result/result.h"

/* verify */
struct probe_row {
    struct row row;
    double taken_branches;
    struct interval measured, if_shown, if_absent;
};

struct depth {
    double taken_branches;
    struct interval gain;
};

struct history {
    enum effect_verdict effect;
    double length;                 /* in taken branches of the kinds that it records */
    struct texts records, ignores; /* kinds of branch */
    const char *published, *gone_from;
    double survives, gone_after; /* conditional branches in a function */
    LIST(struct depth *) depths;
};

struct return_stack {
    double depth, enumerated;
    const char *published;
};

struct sizes {
    struct history history;
    struct return_stack returns;
};

schema_fn sizes_schema;
typedef struct sizes sizes_schema_type;

struct findings {
    LIST(struct probe_row *) rows;
    struct sizes sizes;
};

/* isolation */
enum isolation_outcome {
    ISOLATION_UNSTATED,
    ISOLATION_NOT_CHECKED,
    ISOLATION_PASS,
    ISOLATION_LEAK,
    ISOLATION_PARTIAL,
    ISOLATION_OUTCOMES
};

struct bit_row {
    int64_t cpu;
    const char *bit;
    enum direction { DIRECTION_UNSTATED, GUEST_TO_HOST, HOST_TO_GUEST } direction;
    enum isolation_outcome result;
    const char *expected, *found, *reason;
};

struct job_times {
    int64_t cpu;
    double before, after;
};

struct isolation {
    enum isolation_outcome outcome;
    LIST(struct bit_row *) rows;
    LIST(struct job_times *) host_job;
};

extern name_list isolation_names, direction_names;
schema_fn findings_schema, probe_row_schema, bit_row_schema;

extern const struct kind verify_kind, isolation_kind;

static inline struct findings *findings_of(const struct result *result)
{
    return result->body;
}

static inline struct isolation *isolation_of(const struct result *result)
{
    return result->body;
}
