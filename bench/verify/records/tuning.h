/* The body of a result of `tune`. Its rows are the winners and Linux's own, timed afresh. */
#pragma once

#include "bench/verify/records/checks.h"

struct candidate {
    const char *mitigation;
    struct series settings; /* in the order of the ranges */
    struct effect_finding finding;
    struct interval cost; /* in core cycles, if it was timed */
    bool on_edge;         /* the first of its line that has the effect */
};

NAMED_LIST(candidates, struct candidate *);

struct tuning {
    enum probe probe;
    const char *cheapest, *cheapest_with_margin;
    const char *stock; /* the shortest of Linux's own that has the effect here */
    struct texts settings;
    double searched;              /* the size of the ranges */
    struct candidates candidates; /* those that were probed */
    struct sizes sizes;
};

schema_fn tuning_schema, candidate_schema;

extern const struct kind tune_kind;

static inline struct tuning *tuning_of(const struct result *result)
{
    return result->body;
}
