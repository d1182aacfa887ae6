/* The same row from many results. Results are added one at a time and need not be kept. */
#pragma once

#include "bench/result/record.h"

/*
 * Adds the record's rows to pool, an object of entries: "row" is the first one seen without its
 * bulk, "runs" has an array for each figure with one value a run, and "files" has each run's
 * source. With strict, rows of one name that ran different code or routes stay apart.
 */
void pool_add(json_t *pool, const json_t *record, json_t *file, bool strict);

/* "rate" for a throughput, else "cycles". */
const char *pool_metric(const json_t *entry);

/* Passes on what a reader must know of a source: its warnings, and whether it was emulated. */
void inherit_caveats(json_t *record, const json_t *source);

/* compare.c. A side starts as an empty object. */
void side_add(json_t *side, const json_t *record, json_t *file);
json_t *compare_sides(const json_t *old, const json_t *new);

/* STATUS_FINDING if a row is slower by more than the limit, in percent or cycles. */
int compare_gate(json_t *comparison, double limit, bool is_percent, struct error *error);

/* fleet.c. groups starts as an empty object, and fleet as a record of that kind. */
void fleet_add(json_t *fleet, json_t *groups, const json_t *record, json_t *file);
void fleet_finish(json_t *fleet, json_t *groups);
