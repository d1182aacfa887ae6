/* A comparison's fields. */
#include "bench/result/comparison.h"

#define SCHEMA_OF struct change
SCHEMA(main_change_schema, SCHEMA_OF, FIELD(NUMBER, old), FIELD(NUMBER, new),
       FIELD_AS("change", FIGURE, shift, NULL), FIELD(FIGURE, percent),
       FIELD_AS("test", TEXT, test_name, NULL), FIELDS_OF(test, &test_schema));
SCHEMA(cost_change_schema, SCHEMA_OF, FIELD_AS("cost_old", NUMBER, old, NULL),
       FIELD_AS("cost_new", NUMBER, new, NULL), FIELD_AS("cost_change", FIGURE, shift, NULL),
       FIELD_AS("cost_percent", FIGURE, percent, NULL),
       FIELD_AS("cost_verdict", CHOICE, test.verdict, verdict_names),
       FIELD_AS("cost_detectable", NUMBER, test.detectable, NULL),
       FIELD_AS("cost_p", NUMBER, test.p, NULL));
#undef SCHEMA_OF

#define SCHEMA_OF struct change_row
SCHEMA(change_row_schema, SCHEMA_OF, FIELDS_OF(key, &row_key_schema), FIELD(TEXT, column),
       FIELD(TEXT, metric), FIELD(TEXT, unit), FIELD(TEXT, state),
       FIELDS_OF(main, &main_change_schema), FIELDS_OF(cost, &cost_change_schema),
       FIELD(INTEGER, old_runs), FIELD(INTEGER, new_runs), FIELD(INTEGER, old_boots),
       FIELD(INTEGER, new_boots), FIELD(INTEGER, tsc_hz), FIELD(FLAG, per_user_exit),
       FIELD(FLAG, regression), FIELD(MARK, unverified), FIELD(TEXTS, differences),
       FIELD(TEXT, on_top_of), FIELD(TEXT, note));
#undef SCHEMA_OF

#define SCHEMA_OF struct unmatched_row
SCHEMA(unmatched_schema, SCHEMA_OF, FIELDS_OF(key, &row_key_schema), FIELD(TEXT, column),
       FIELD(TEXT, only_in), FIELD(TEXT, other_side));
#undef SCHEMA_OF

#define SCHEMA_OF struct difference
SCHEMA(difference_schema, SCHEMA_OF, FIELD(TEXT, name), FIELD(TEXT, old), FIELD(TEXT, new),
       FIELD(TEXT, column));
#undef SCHEMA_OF

#define SCHEMA_OF struct comparison
SCHEMA(comparison_schema, SCHEMA_OF, FIELD(TEXTS, labels),
       FIELD_ALWAYS("results", LIST, rows, &change_row_schema),
       FIELD_ALWAYS("unmatched", LIST, unmatched, &unmatched_schema),
       FIELD_ALWAYS("host_differences", LIST, host_differences, &difference_schema),
       FIELD(PROPERTIES, host_in_common));
