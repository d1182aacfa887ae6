/* Runs the history and return probes on every sequence of a plan, with their controls. */
#pragma once

#include "bench/engine/session.h"
#include "host-vmm/probes/probes.h"

enum { PROBE_LAUNCHES = 15, DEPTHS = 20 };

/* Taken jumps between the two branches. The first is the positive control. */
extern const uint32_t probe_depths[DEPTHS];

/* In shared memory. Each array of PROBE_LAUNCHES has one value from each launch. */
struct probing {
    size_t launches;
    double depth_gain[DEPTHS][PROBE_LAUNCHES], unlinked_gain[PROBE_LAUNCHES];
    double skewed_delay[PROBE_LAUNCHES], plain_delay[PROBE_LAUNCHES];
    struct {
        enum probe probe; /* PROBE_NONE: it was left out */
        struct branch_counts counts;
        double values[PROBE_LAUNCHES]; /* the history's gain, or the returns' delay */
    } entries[MAX_MITIGATIONS + 1];
};

int probing_run(struct session *session, struct probing *probing, struct error *error);
