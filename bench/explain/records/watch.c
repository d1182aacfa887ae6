/* A watch's fields. */
#include "bench/explain/records/records.h"

SCHEMA(reason_schema, struct reason_rate, FIELD(INTEGER, user_exits), FIELD(NUMBER, per_second));

SCHEMA(vm_row_schema, struct vm_row, FIELD(TEXT, vm), FIELD(TEXT, source),
       FIELD_OF(CHOICE, status, row_status_names), FIELD(TEXT, reason), FIELD(COUNT, pid),
       FIELD(COUNT, vcpus), FIELD(FIGURE, user_exits_per_second), FIELD(NUMBER, peak),
       FIELD(INTEGER, user_exits), FIELD(NUMBER, seconds), FIELD_OF(MAP, reasons, reason_schema),
       FIELD(TEXT, note), FIELD(NUMBER, exits_per_second), FIELD(NUMBER, reloads_per_second));

SCHEMA(watch_schema, struct watch_body, FIELD(TEXTS, sources), FIELD(INTEGER, online_cpus),
       FIELD(NUMBER, switches_per_second), FIELD(NUMBER, faults_per_second),
       FIELD(NUMBER, system_calls_per_second), FIELD_ALWAYS("results", LIST, rows, vm_row_schema));

double vm_rate_over(const struct vm_row *vm, double seconds)
{
    double own = vm->user_exits_per_second.value;

    /* A VM that was there throughout has no note. */
    return vm->note ? fmin(vm->user_exits / seconds, own) : own;
}

KIND(watch_kind, "watch", KIND_HAS_OWN_ROWS, .body = &watch_schema);
