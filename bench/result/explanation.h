/* The body of a result of `explain`. */
#pragma once

#include "bench/result/estimate.h"

/* One thing that a kernel runs, for one of its vulnerability files. */
struct priced_step {
    const char *host, *vulnerability;
    const char *flaw, *step, *when; /* for people */
    const char *mitigation;         /* that was timed for it */
    struct texts paid_on;
    enum row_status status;
    const char *reason;  /* why it has no cost */
    const char *same_as; /* the file whose row counts this step, which runs once for both */
    struct interval cost, cost_ns;
    struct interval cores_per_100k; /* where a rate is unknown */
    struct usage usage;
};

struct explanation {
    const char *conclusion;
    LIST(struct priced_step *) rows;
    struct texts remarks;
    double system_call_ns, unattributed_ns;
    struct fleet_summary summary; /* of several hosts */
};

schema_fn explanation_schema, priced_step_schema;
