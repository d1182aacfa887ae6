/* The body of a result of kind trend. */
#pragma once

#include "bench/compare/records/comparison.h"

/* One run. It has no value if it lacks the state that the row is drawn in. */
struct point {
    const char *time, *label, *file;
    double value, low, high;
};

struct step_change {
    double index;                    /* of the first point after it */
    const char *time, *label, *file; /* of that point */
    double before, after, percent;
    struct differences host_differences; /* in the host, the code or the label */
};

struct trend_row {
    struct row_key key;
    const char *cpu; /* if the results have several */
    const char *metric, *unit, *state, *note, *options, *on_top_of;
    enum basis basis;
    bool unverified;
    double level; /* since the last step */
    LIST(struct point *) points;
    LIST(struct step_change *) changes;
    struct gate_record judged; /* only in results that were saved before release 3 */
};

struct trend {
    LIST(struct trend_row *) rows;
};

schema_fn trend_schema, trend_row_schema, step_change_schema;

extern const struct kind trend_kind;

static inline struct trend *trend_of(const struct result *result)
{
    return result->body;
}
