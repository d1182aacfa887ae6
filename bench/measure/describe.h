/* Puts the host and each mitigation into a result. */
#pragma once

#include "bench/measure/records/diagnosis.h"
#include "bench/measure/session.h"
#include "bench/stats/histogram.h"

/* Starts the session's result, with the host's state and the warnings that it calls for. */
struct result *describe_run(struct session *session, const struct kind *kind);
/* The host's SPEC_CTRL, and in a run that has one, the guest's. */
void describe_spec_ctrl(struct session *session);
/* Makes the first warning say what cannot run, why, and what happens instead. */
void describe_lack_of_kvm(struct session *session, const char *what, const char *instead);
#define WORKS_WITHOUT_KVM "The exits syscall and back-to-back, and the verify command, need no KVM"
/* Checks for the effect of the kernel's own barrier, where a guest can run. */
int describe_kernel_barrier(struct session *session);

/* concerns.c. What would distort a result. The serious ones become warnings in every result. */
NAMED_LIST(concerns, struct concern);

struct concerns host_concerns(const struct environment *env, const struct result *result);

/* rows.c. Appends a mitigation's row: ok and as yet without figures, or unavailable. */
struct row *describe_entry(struct session *session, const struct plan_entry *entry);
void describe_mitigation(struct row *row, const struct mitigation *mitigation);
void describe_code(struct code_record *record, const struct mitigation *mitigation,
                   bool with_bytes);
/* From the delays that effect_on_control() gives. */
struct interval route_cost_of(const int32_t *cold_calls);
void describe_counts(struct row *row, const struct counts *counts);
void describe_distribution(struct row *row, const struct histogram *histogram);
