/* The kinds of result. Each registers itself with KIND(), and has a view (bench/report/view.h). */
#pragma once

#include "bench/result/schema.h"

struct call;
struct error;
struct result;
struct results;

enum kind_trait {
    KIND_IS_MEASURED = 1 << 0,   /* its rows are measurements, and no checks or derived figures */
    KIND_HAS_OWN_ROWS = 1 << 1,  /* its rows are of another type, and stand in its body */
    KIND_HAS_OWN_EXITS = 1 << 2, /* they are not those of our own VMM, even where named alike */
    KIND_HAS_COSTS = 1 << 3,     /* that an estimate can use */
    KIND_IS_DERIVED = 1 << 4,    /* it can be made again, from files or at once */
    KIND_IS_OF_REAL_VMM = 1 << 5,
    KIND_IS_POOLED = 1 << 6, /* each row sums up rows of other results */
};

/* All but the name may be left out. */
struct kind {
    const char *name;
    uint32_t traits;
    schema_fn *body;    /* the fields that it adds to a result */
    schema_fn *own_row; /* and those that it adds to each row */
    /* Works out what an older release did not save. */
    void (*migrate)(struct result *result);
    /* For a kind that is derived in some results, and measured in others. */
    bool (*is_only_copy)(const struct result *result);
    /* Replaces the last of the results, which has just been read, by those that it holds. */
    void (*unpack)(struct results *results);
    /* Makes one result of this kind from those, and from the files of the operands from next on. */
    int (*combine)(struct call *call, struct results *results, size_t next, struct error *error);
};

#define KIND(variable, ...)                                                                        \
    const struct kind variable = {__VA_ARGS__};                                                    \
    REGISTER(struct kind, kinds, variable)

/* Those that the readers make. The first has no name in its record; the last is of a later release.
 */
extern const struct kind unstated_kind, measure_kind, standalone_kind, import_kind, foreign_kind;

const struct kind *kind_named(const char *name) __attribute__((returns_nonnull));
