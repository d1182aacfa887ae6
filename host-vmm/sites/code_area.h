/* Actions made callable in this process, or placed in a guest. For child processes only. */
#pragma once

#include "host-vmm/mitigations/mitigation.h"

struct code_area {
    uint8_t *loops; /* a spare executable page next to the code */
    struct callable callables[ARENA_SLOTS];
    struct route routes[ARENA_SLOTS];
    uint64_t runs[ARENA_SLOTS];
};

/* vcpu is for the kvm route, and may be -1 without it. The caller is pinned. */
int code_area_open(struct code_area *area, const struct action *actions, size_t count,
                   const struct host *host, int vcpu, uint64_t *random, struct error *error);

/* Lays the same actions out again, somewhere else in the code area. */
int code_area_move(struct code_area *area, const struct action *actions, size_t count,
                   uint64_t *random, struct error *error);
/* Lays code out in an arena: entries[i] is action i, and entries[count] any probe code. */
int code_area_fill(uint8_t *arena, const struct action *actions, size_t count, uint64_t *random,
                   uint32_t *entries, struct error *error);
