/* The fields of the results of verify and isolation. */
#include "bench/verify/records/checks.h"

name_list direction_names = {"", "guest-to-host", "host-to-guest", NULL};
name_list isolation_names = {"", "not-checked", "pass", "leak", "partial", NULL};

SCHEMA(probe_row_schema, struct probe_row, FIELDS_OF(row, row_schema),
       FIELD(INTEGER, taken_branches), FIELD(FIGURE, measured), FIELD(FIGURE, if_shown),
       FIELD(FIGURE, if_absent));

SCHEMA(depth_schema, struct depth, FIELD(INTEGER, taken_branches), FIELD(FIGURE, gain));

SCHEMA(history_schema, struct history, FIELD_OF(CHOICE, effect, effect_names),
       FIELD(INTEGER, length), FIELD(TEXTS, records), FIELD(TEXTS, ignores), FIELD(TEXT, published),
       FIELD(INTEGER, survives), FIELD(INTEGER, gone_after), FIELD(TEXT, gone_from),
       FIELD_OF(LIST, depths, depth_schema));

SCHEMA(return_stack_schema, struct return_stack, FIELD(INTEGER, depth), FIELD(INTEGER, enumerated),
       FIELD(TEXT, published));

SCHEMA(sizes_schema, struct sizes, FIELD_OF(GROUP, history, history_schema),
       FIELD_OF(GROUP, returns, return_stack_schema));

SCHEMA(findings_schema, struct findings, FIELD_ALWAYS("results", LIST, rows, probe_row_schema),
       FIELDS_OF(sizes, sizes_schema));

SCHEMA(bit_row_schema, struct bit_row, FIELD(COUNT, cpu), FIELD(TEXT, bit),
       FIELD_OF(CHOICE, direction, direction_names), FIELD_OF(CHOICE, result, isolation_names),
       FIELD(TEXT, expected), FIELD(TEXT, found), FIELD(TEXT, reason));

SCHEMA(job_times_schema, struct job_times, FIELD(COUNT, cpu), FIELD(NUMBER, before),
       FIELD(NUMBER, after));

SCHEMA(isolation_schema, struct isolation, FIELD_OF(CHOICE, outcome, isolation_names),
       FIELD_ALWAYS("results", LIST, rows, bit_row_schema),
       FIELD_OF(LIST, host_job, job_times_schema));

KIND(verify_kind, "verify", KIND_HAS_OWN_ROWS, .body = &findings_schema);
KIND(isolation_kind, "isolation", KIND_HAS_OWN_ROWS, .body = &isolation_schema);
