/* The fields of a trend. */
#include "bench/compare/records/comparison.h"

SCHEMA(point_schema, struct point, FIELD(TEXT, time), FIELD(TEXT, label), FIELD(TEXT, file),
       FIELD(NUMBER, value), FIELD(NUMBER, low), FIELD(NUMBER, high));

SCHEMA(step_change_schema, struct step_change, FIELD(INTEGER, index), FIELD(TEXT, time),
       FIELD(TEXT, label), FIELD(TEXT, file), FIELD(NUMBER, before), FIELD(NUMBER, after),
       FIELD(NUMBER, percent),
       FIELD_ALWAYS("host_differences", LIST, host_differences, difference_schema));

SCHEMA(trend_row_schema, struct trend_row, FIELDS_OF(key, row_key_schema), FIELD(TEXT, cpu),
       FIELD(TEXT, metric), FIELD(TEXT, unit), FIELD(TEXT, state), FIELD(NUMBER, level),
       FIELDS_OF(judged, gate_schema), FIELD(MARK, unverified), FIELD(TEXT, note),
       FIELD(TEXT, options), FIELD(TEXT, on_top_of), FIELD_OF(CHOICE, basis, basis_names),
       FIELD_ALWAYS("changes", LIST, changes, step_change_schema),
       FIELD_ALWAYS("points", LIST, points, point_schema));

SCHEMA(trend_schema, struct trend, FIELD_ALWAYS("results", LIST, rows, trend_row_schema));

KIND(trend_kind, "trend", KIND_HAS_OWN_ROWS | KIND_IS_DERIVED, .body = &trend_schema);
