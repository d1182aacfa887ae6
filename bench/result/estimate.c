/* An estimate's fields. */
#include "bench/result/estimate.h"

#define SCHEMA_OF struct estimate_row
SCHEMA(estimate_row_schema, SCHEMA_OF, FIELD(TEXT, host), FIELD(TEXT, vm),
       FIELDS_OF(row, &row_schema), FIELD(FIGURE, user_exits_per_second), FIELD(FIGURE, cores),
       FIELD(FIGURE, cores_if_shared), FIELD(FIGURE, saving), FIELD(TEXT, cost_from),
       FIELD(MARK, lower_bound), FIELD(MARK, rough), FIELD(MARK, exceeds_vcpus));
#undef SCHEMA_OF

#define SCHEMA_OF struct estimate_body
SCHEMA(estimate_schema, SCHEMA_OF, FIELD_ALWAYS("results", LIST, rows, &estimate_row_schema),
       FIELD(NUMBER, exit_rate), FIELD(NUMBER, peak_exit_rate), FIELD(FLAG, upper_bound),
       FIELD(TEXTS, assumptions), FIELD_OF(LIST, hosts, &estimate_row_schema),
       FIELD_OF(LIST, total, &estimate_row_schema));
#undef SCHEMA_OF

#define SCHEMA_OF struct cores_used
SCHEMA(cores_used_schema, SCHEMA_OF, FIELD(TEXT, host), FIELD(TEXT, vm), FIELD(TEXT, mitigated),
       FIELD(FLAG, qualifies), FIELD(INTEGER, vms), FIELD(FIGURE, user_exits_per_second),
       FIELD(FIGURE, cores), FIELD(FIGURE, saving), FIELD(MARK, lower_bound), FIELD(MARK, rough),
       FIELD(TEXT, reason));
#undef SCHEMA_OF

#define SCHEMA_OF struct fleet_summary
SCHEMA(fleet_summary_schema, SCHEMA_OF, FIELD(INTEGER, host_count), FIELD(INTEGER, mitigated),
       FIELD(INTEGER, qualifying), FIELD(INTEGER, unpriced), FIELD(FIGURE, cores),
       FIELD(FIGURE, saving), FIELD(MARK, lower_bound), FIELD(MARK, rough),
       FIELD_OF(LIST, hosts, &cores_used_schema), FIELD_OF(LIST, dearest_vms, &cores_used_schema));
