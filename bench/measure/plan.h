/* The mitigations of a run and their treatments. Once built, a plan never changes. */
#pragma once

#include "bench/cli/request.h"
#include "host-vmm/mitigations/mitigation.h"
#include "lib/method/ledger.h"

struct plan_entry {
    struct mitigation mitigation;
    bool named;       /* asked for by name, so that its absence is status 77 */
    struct pair pair; /* NO_TREATMENT twice if it cannot run */
};

struct plan {
    uint32_t count, treatment_count;
    struct plan_entry entries[MAX_MITIGATIONS + 1]; /* none is first, and so is its treatment */
    struct action treatments[ARENA_SLOTS];
    bool own_guest[ARENA_SLOTS]; /* the treatment needs a guest that is set up otherwise */
    bool has_broken_source;      /* plan_build() failed on a file of the user's */
    struct guest_config config;  /* of the guest that all other treatments share */
};

#define NO_NAMES ((const char *const[]){NULL})

/* The default of the commands that measure few mitigations. */
extern const char *const barrier_and_clear[];

/* The names that a request comes to. defaults ends in NULL; NULL itself is every built-in one. */
int plan_name(struct plan *plan, const struct request *request, const char *const *defaults);
/* The same, with each one tried, and given its treatments if it can run. */
int plan_build(struct plan *plan, const struct request *request, const struct environment *env,
               const char *const *defaults);
