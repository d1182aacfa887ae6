/* The body of a result of kind watch. */
#pragma once

#include "bench/result/result.h"

struct reason_rate {
    const char *name;
    double user_exits, per_second;
};

struct vm_row {
    const char *vm, *source;
    enum row_status status;
    const char *reason, *note;
    double pid, vcpus;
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
