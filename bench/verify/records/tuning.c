/* The fields of a result of `tune`. */
#include "bench/verify/records/tuning.h"

SCHEMA(candidate_schema, struct candidate, FIELD(TEXT, mitigation), FIELD(INTEGERS, settings),
       FIELDS_OF(finding, finding_schema), FIELD_AS("cost_core", FIGURE, cost, ""),
       FIELD(MARK, on_edge));

SCHEMA(tuning_schema, struct tuning, FIELD_OF(CHOICE, probe, probe_names), FIELD(TEXT, cheapest),
       FIELD(TEXT, cheapest_with_margin), FIELD(TEXT, stock), FIELD(TEXTS, settings),
       FIELD(INTEGER, searched), FIELD_OF(LIST, candidates, candidate_schema),
       FIELDS_OF(sizes, sizes_schema));

KIND(tune_kind, "tune", .body = &tuning_schema);
