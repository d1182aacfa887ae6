/* The kinds of result. A new one is a line here, a view, and perhaps a schema for its body. */
#pragma once

#include "bench/result/schema.h"

enum kind_trait {
    KIND_IS_MEASURED = 1 << 0,   /* its rows are measurements, and no checks or derived figures */
    KIND_HAS_OWN_ROWS = 1 << 1,  /* its rows are of another type, and stand in its body */
    KIND_HAS_OWN_EXITS = 1 << 2, /* they are not those of our own VMM, even where named alike */
    KIND_HAS_COSTS = 1 << 3,     /* that an estimate can use */
    KIND_IS_DERIVED = 1 << 4,    /* it can be made again, from files or at once */
};

/* clang-format off */
/* Constant, name in results, traits, and the schema of its body. The first has no name in its record. */
#define KIND_TABLE(X) \
    X(UNSTATED, "", KIND_IS_MEASURED | KIND_HAS_COSTS, NULL) \
    X(MEASURE, "measure", KIND_IS_MEASURED | KIND_HAS_COSTS, NULL) \
    X(STANDALONE, "standalone", KIND_IS_MEASURED | KIND_HAS_OWN_EXITS | KIND_IS_DERIVED, NULL) \
    X(WRAP, "wrap", KIND_IS_MEASURED | KIND_HAS_OWN_EXITS | KIND_HAS_COSTS, NULL) \
    X(IO, "io", KIND_IS_MEASURED, NULL) \
    X(IMPORT, "import", KIND_IS_MEASURED | KIND_IS_DERIVED, NULL) \
    X(LIST, "list", KIND_IS_DERIVED, NULL) \
    X(CODE, "code", KIND_IS_DERIVED, NULL) \
    X(DOCTOR, "doctor", KIND_HAS_OWN_ROWS, &diagnosis_schema) \
    X(VERIFY, "verify", KIND_HAS_OWN_ROWS, &findings_schema) \
    X(ISOLATION, "isolation", KIND_HAS_OWN_ROWS, &isolation_schema) \
    X(WATCH, "watch", KIND_HAS_OWN_ROWS, &watch_schema) \
    X(COMPARE, "compare", KIND_HAS_OWN_ROWS | KIND_HAS_COSTS, &comparison_schema) \
    X(ESTIMATE, "estimate", KIND_HAS_OWN_ROWS | KIND_IS_DERIVED, &estimate_schema) \
    X(TREND, "trend", KIND_HAS_OWN_ROWS | KIND_IS_DERIVED, &trend_schema) \
    X(TUNE, "tune", 0, &tuning_schema) \
    X(EXPLAIN, "explain", KIND_HAS_OWN_ROWS, &explanation_schema) \
    X(FLEET, "fleet", KIND_HAS_COSTS | KIND_IS_DERIVED, &fleet_schema) \
    X(FOREIGN, "unknown", 0, NULL) /* of a later release */
#define KIND_CONSTANT(constant, ...) KIND_##constant,
/* clang-format on */

enum kind { KIND_TABLE(KIND_CONSTANT) KINDS };

struct kind_info {
    uint32_t traits;
    schema_fn *body;
};

extern const struct kind_info kinds[KINDS];
extern const char *const kind_names[];
