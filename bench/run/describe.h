/* Puts the host, the method and each mitigation into a record. */
#pragma once

#include "bench/run/plan.h"
#include "bench/stats/histogram.h"

/* A new record with the host's state and the warnings that it calls for. */
json_t *describe_run(const char *kind, const struct plan *plan);
void describe_guest(json_t *record, const struct setting *setting);
void describe_method(json_t *record, const struct plan *plan, double seconds, uint64_t launches);

/* concerns.c. What would distort a result, as {check, serious, detail} objects. */
json_t *host_concerns(const struct host *host);

/* What one cell did over a whole run. */
struct tally {
    uint64_t planned, iterations, user_exits, runs, kvm_exits, dropped;
    struct histogram histogram;
};

/* rows.c. Appends a mitigation's row: ok and as yet without figures, or unavailable. */
json_t *row_open(json_t *record, const struct plan *plan, const struct plan_entry *entry,
                 const char *exit);

/* The exit or workload cannot run here, whatever the mitigation. */
void row_subject_unavailable(json_t *row, const char *reason, bool named);
void row_describe_mitigation(json_t *row, const struct mitigation *mitigation);
void row_describe_code(json_t *row, const struct code *code, bool with_bytes);
void row_set_tally(json_t *row, const struct tally *tally);
