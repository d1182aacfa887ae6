/* One launch: a fresh process and VM that runs shuffled rounds of one exit. */
#pragma once

#include "bench/run/describe.h"

/* In shared memory. */
struct launch {
    const struct plan *plan;
    const struct abi_exit *exit;
    uint64_t seed;
    double deadline;    /* by seconds_now(); a few rounds run however early it is */
    bool baseline_only; /* to find out whether the exit works at all */
    /* Out, by plan entry: */
    struct {
        double cycles, cost, direct;
    } figures[MAX_MITIGATIONS + 1];
    double finished;
    struct tally tallies[ARENA_SLOTS]; /* by cell, summed over launches */
};

/* A mitigation in the VMM never runs on an exit that stays in the kernel. */
bool cell_applies(const struct plan *plan, size_t cell, const struct abi_exit *exit);

int launch_run(struct launch *launch, enum child_fate *fate, struct error *error);

/* Whether the exit works in a throwaway VM: STATUS_UNAVAILABLE, with the reason, if not. */
int launch_probe(const struct plan *plan, const struct abi_exit *exit, struct error *error);
