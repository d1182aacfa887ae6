/* Actions made callable in this process, or placed in a guest. For child processes only. */
#pragma once

#include "host-vmm/mitigations/mitigation.h"

/*
 * The area spans 256 MiB, because Zen finds a line in its L1 caches by a hash of address bits 12 to
 * 27. Each piece of code or data gets a slot of its own, and a random place in that slot.
 */
enum { AREA_SLOTS = 128, AREA_SLOT_SIZE = 2 << 20 };

struct code_area {
    uint8_t *memory;
    uint32_t slots[AREA_SLOTS], slots_used; /* in the order in which they are handed out */
    struct callable callables[ARENA_SLOTS];
    struct route routes[ARENA_SLOTS];
    uint64_t runs[ARENA_SLOTS];
};

/* vcpu is for the kvm route, and may be -1 without it. The caller is pinned. */
int code_area_open(struct code_area *area, const struct action *actions, size_t count,
                   const struct host *host, int vcpu, uint64_t *random);

/* Empties the area, and lays the same actions out somewhere else in it. */
int code_area_move(struct code_area *area, const struct action *actions, size_t count,
                   uint64_t *random);
/* Zeroed, executable memory at a random address, which lasts until the next move. */
void *code_area_draw(struct code_area *area, size_t size, size_t alignment, uint64_t *random);
/* Lays code out in an arena: entries[i] is action i, and entries[count] any probe code. */
int code_area_fill(uint8_t *arena, const struct action *actions, size_t count, uint64_t *random,
                   uint32_t *entries);
