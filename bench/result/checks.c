/* The fields of the results of verify, isolation and doctor. */
#include "bench/result/checks.h"

name_list probe_names = {"",
                         [PROBE_INDIRECT] = "indirect",
                         [PROBE_CACHE] = "cache",
                         [PROBE_HISTORY] = "history",
                         [PROBE_RETURNS] = "returns",
                         NULL};
name_list direction_names = {"", "guest-to-host", "host-to-guest", NULL};
name_list isolation_names = {"", "not-checked", "pass", "leak", "partial", NULL};
static name_list outcome_names = {"", "pass", "FAIL", "skip", NULL};

#define SCHEMA_OF struct probe_row
SCHEMA(probe_row_schema, SCHEMA_OF, FIELDS_OF(row, row_schema),
       FIELD_OF(CHOICE, effect, effect_names), FIELD_OF(CHOICE, probe, probe_names),
       FIELD(INTEGER, taken_branches), FIELD(FIGURE, measured), FIELD(FIGURE, if_shown),
       FIELD(FIGURE, if_absent));
#undef SCHEMA_OF

#define SCHEMA_OF struct depth
SCHEMA(depth_schema, SCHEMA_OF, FIELD(INTEGER, taken_branches), FIELD(FIGURE, gain));
#undef SCHEMA_OF

#define SCHEMA_OF struct history
SCHEMA(history_schema, SCHEMA_OF, FIELD_OF(CHOICE, effect, effect_names), FIELD(INTEGER, survives),
       FIELD(INTEGER, gone_after), FIELD(TEXT, gone_from), FIELD_OF(LIST, depths, depth_schema));
#undef SCHEMA_OF

#define SCHEMA_OF struct findings
SCHEMA(findings_schema, SCHEMA_OF, FIELD_ALWAYS("results", LIST, rows, probe_row_schema),
       FIELD_OF(GROUP, history, history_schema));
#undef SCHEMA_OF

#define SCHEMA_OF struct bit_row
SCHEMA(bit_row_schema, SCHEMA_OF, FIELD(INTEGER, cpu), FIELD(TEXT, bit),
       FIELD_OF(CHOICE, direction, direction_names), FIELD_OF(CHOICE, result, isolation_names),
       FIELD(TEXT, expected), FIELD(TEXT, found), FIELD(TEXT, reason));
#undef SCHEMA_OF

#define SCHEMA_OF struct job_times
SCHEMA(job_times_schema, SCHEMA_OF, FIELD(INTEGER, cpu), FIELD(NUMBER, before),
       FIELD(NUMBER, after));
#undef SCHEMA_OF

#define SCHEMA_OF struct isolation
SCHEMA(isolation_schema, SCHEMA_OF, FIELD_OF(CHOICE, outcome, isolation_names),
       FIELD_ALWAYS("results", LIST, rows, bit_row_schema),
       FIELD_OF(LIST, host_job, job_times_schema));
#undef SCHEMA_OF

#define SCHEMA_OF struct self_check
SCHEMA(self_check_schema, SCHEMA_OF, FIELD(TEXT, group), FIELD(TEXT, name),
       FIELD_OF(CHOICE, outcome, outcome_names), FIELD(FIGURE, cycles), FIELD(FIGURE, direct),
       FIELD(TEXT, detail), FIELD(TEXT, published), FIELD(TEXT, source));
#undef SCHEMA_OF

#define SCHEMA_OF struct concern
SCHEMA(concern_schema, SCHEMA_OF, FIELD(TEXT, check), FIELD_ALWAYS("serious", MARK, serious, ""),
       FIELD(TEXT, detail));
#undef SCHEMA_OF

#define SCHEMA_OF struct ability
SCHEMA(ability_schema, SCHEMA_OF, FIELD(TEXT, what), FIELD_ALWAYS("possible", MARK, possible, ""),
       FIELD(TEXT, detail));
#undef SCHEMA_OF

#define SCHEMA_OF struct diagnosis
SCHEMA(diagnosis_schema, SCHEMA_OF, FIELD_ALWAYS("results", LIST, concerns, concern_schema),
       FIELD_OF(LIST, measurable, ability_schema), FIELD_OF(LIST, self_test, self_check_schema));
