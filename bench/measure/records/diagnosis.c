/* The fields of the results of `doctor` and `list`. */
#include "bench/measure/records/diagnosis.h"

name_list outcome_names = {"", "pass", "FAIL", "skip", NULL};

SCHEMA(self_check_schema, struct self_check, FIELD(TEXT, group), FIELD(TEXT, name),
       FIELD_OF(CHOICE, outcome, outcome_names), FIELD(FIGURE, cycles), FIELD(FIGURE, direct),
       FIELD(TEXT, detail), FIELD(TEXT, published), FIELD(TEXT, source));

SCHEMA(concern_schema, struct concern, FIELD(TEXT, check),
       FIELD_ALWAYS("serious", MARK, serious, ""), FIELD(TEXT, detail));

SCHEMA(ability_schema, struct ability, FIELD(TEXT, what),
       FIELD_ALWAYS("possible", MARK, possible, ""), FIELD(TEXT, detail));

SCHEMA(diagnosis_schema, struct diagnosis, FIELD_ALWAYS("results", LIST, concerns, concern_schema),
       FIELD_OF(LIST, measurable, ability_schema), FIELD_OF(LIST, self_test, self_check_schema),
       FIELD(TEXT, block));

KIND(doctor_kind, "doctor", KIND_HAS_OWN_ROWS, .body = &diagnosis_schema);

SCHEMA(listed_row_schema, struct listed_row, FIELD(TEXT, summary), FIELD(TEXT, listing));

KIND(list_kind, "list", KIND_IS_DERIVED, .own_row = &listed_row_schema);
KIND(code_kind, "code", KIND_IS_DERIVED, .own_row = &listed_row_schema);
