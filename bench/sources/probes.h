/* Runs the history and return probes on every sequence of a plan, with their controls. */
#pragma once

#include "bench/engine/session.h"
#include "host-vmm/probes/probes.h"

enum { PROBE_LAUNCHES = 15, DEPTHS = 20 };

/* Taken jumps between the two branches. The first is the positive control. */
extern const uint32_t probe_depths[DEPTHS];

/* In shared memory. Each array of PROBE_LAUNCHES has one value from each launch. */
struct probing {
    enum probe chosen; /* by the user, for every sequence; or PROBE_NONE */
    size_t launches;
    double depth_gain[DEPTHS][PROBE_LAUNCHES], unlinked_gain[PROBE_LAUNCHES];
    double skewed_delay[PROBE_LAUNCHES], plain_delay[PROBE_LAUNCHES];
    struct {
        struct branch_counts counts;
        double gain[PROBE_LAUNCHES], delay[PROBE_LAUNCHES]; /* in the history and the returns */
    } entries[MAX_MITIGATIONS + 1];
};

/* The probe never follows from the code, or a broken sequence could choose one that it passes. */
bool probe_applies(const struct probing *probing, const struct mitigation *mitigation,
                   enum probe probe);
int probing_run(struct session *session, struct probing *probing, struct error *error);
