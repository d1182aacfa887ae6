/* The mitigations of a run, and the cells that its rounds shuffle: each one and each control. */
#pragma once

#include "bench/result/record.h"
#include "bench/run/request.h"
#include "host-vmm/preload/preload.h"

struct plan_entry {
    struct mitigation mitigation;
    bool named; /* asked for by name, so that its absence is status 77 */
    size_t cell, control;
};

struct plan {
    const struct request *request;
    struct setting setting;
    json_t *record;
    bool complete;
    size_t count, cell_count;
    struct plan_entry entries[MAX_MITIGATIONS + 1]; /* none is first, and so is its cell */
    struct action cells[ARENA_SLOTS];
    bool own_guest[ARENA_SLOTS]; /* the cell is a guest configuration, in a VM of its own */
};

/*
 * Reads the host and the image, with needs_kvm proves that the guest boots, and runs the job.
 * Leaves the job's record if it is complete, which it can be with a status other than 0.
 */
int plan_run(const struct request *request, bool needs_kvm,
             int (*job)(struct plan *, struct error *), json_t **record, struct error *error);

/* Resolves the request's mitigations, or the NULL-terminated defaults (NULL: every built-in one).
 */
int plan_resolve(struct plan *plan, const char *const *defaults, struct error *error);

/* For a VMM that is not ours, whose guest we cannot configure. */
void plan_drop_guest_configs(struct plan *plan);

/* Hands the cells to the preloaded library. The caller closes preload, even on failure. */
int plan_preload(const struct plan *plan, struct preload *preload, uint64_t seed,
                 struct error *error);

/* Completes a record of measurements, and returns the run's status. */
int plan_conclude(struct plan *plan, struct error *error);
