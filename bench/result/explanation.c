/* The fields of a result of `explain`. */
#include "bench/result/explanation.h"

SCHEMA(priced_step_schema, struct priced_step, FIELD(TEXT, host), FIELD(TEXT, vulnerability),
       FIELD(TEXT, flaw), FIELD(TEXT, step), FIELD(TEXT, when), FIELD(TEXT, mitigation),
       FIELD_ALWAYS("paid_on", TEXTS, paid_on, ""), FIELD_OF(CHOICE, status, row_status_names),
       FIELD(TEXT, reason), FIELD(TEXT, same_as), FIELD(FIGURE, cost), FIELD(FIGURE, cost_ns),
       FIELD(FIGURE, cores_per_100k), FIELDS_OF(usage, usage_schema));

SCHEMA(explanation_schema, struct explanation, FIELD(TEXT, conclusion),
       FIELD_ALWAYS("results", LIST, rows, priced_step_schema), FIELD(TEXTS, remarks),
       FIELD(NUMBER, system_call_ns), FIELD(NUMBER, unattributed_ns),
       FIELD_OF(GROUP, summary, fleet_summary_schema));
