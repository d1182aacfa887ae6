/* Lays sequences out in executable memory, at addresses that differ from launch to launch. */
#pragma once

#include "lib/method/sequence.h"

enum {
    ARENA_SIZE = 1 << 20,
    ARENA_SLOTS = 136, /* 64 mitigations, their controls and a few helpers */
    CODE_SIZE_LIMIT = 1 << 16,
    CODE_ALIGNMENT_LIMIT = 4096,
    COUNTER_SIZE = 12,
};

/*
 * Copies each code into the page-aligned arena in a random order with random gaps, and puts the
 * offset to call in entries. That entry counts the call in runs[its index] and jumps to the code,
 * so the count is made by the code that ran and not by its caller. False if they do not fit.
 */
bool arena_fill(uint8_t *arena, const struct code *codes, uint32_t count, uint64_t *random,
                uint32_t *entries);

/* Makes a loop's patched call run that entry, by two jumps if its code is inline. */
void arena_link(uint8_t *call_end, uint8_t *entry);
/* Makes it an ordinary function again. */
void arena_unlink(uint8_t *entry);

/* Points the direct CALL or JMP that ends at branch_end to target. */
static inline void branch_patch(uint8_t *branch_end, const uint8_t *target)
{
    int32_t distance = (int32_t)(target - branch_end);
    __builtin_memcpy(branch_end - 4, &distance, 4);
}

/* The code that an entry's counter jumps to. */
static inline sequence_fn arena_past_counter(sequence_fn entry)
{
    const uint8_t *end = (const uint8_t *)(uintptr_t)entry + COUNTER_SIZE;
    int32_t distance;

    __builtin_memcpy(&distance, end - 4, 4);
    return (sequence_fn)(uintptr_t)(end + distance);
}
