/* The body of a result of `doctor`, and the other kinds that survey a host. */
#pragma once

#include "bench/result/result.h"

struct self_check {
    const char *group, *name;
    enum outcome outcome;
    struct interval cycles; /* an exit's round trip, or a mitigation's cost */
    struct interval direct;
    const char *detail;
    const char *published, *source;
};

NAMED_LIST(self_checks, struct self_check *);

struct concern {
    const char *check;
    bool serious;
    const char *detail;
};

struct ability {
    const char *what;
    bool possible;
    const char *detail;
};

struct diagnosis {
    LIST(struct concern *) concerns;
    LIST(struct ability *) measurable;
    struct self_checks self_test;
    const char *block; /* for pasting, after a self-test */
};

extern name_list outcome_names;
schema_fn concern_schema, ability_schema, self_check_schema;

extern const struct kind doctor_kind, list_kind, code_kind;

static inline struct diagnosis *diagnosis_of(const struct result *result)
{
    return result->body;
}

/* What a row of `list` adds. */
struct listed_row {
    const char *summary, *listing;
};

static inline struct listed_row *listed_row_of(const struct row *row)
{
    return row->own;
}
