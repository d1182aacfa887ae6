/* Seeded order and placement (SplitMix64), so that a recorded seed repeats a run's plan. */
#pragma once

#include "lib/method/base.h"

static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    return (uint32_t)((random_next(state) >> 32) * bound >> 32);
}

/* Fills order with a permutation of 0..count-1. */
static inline void random_order(uint64_t *state, uint32_t *order, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t j = random_below(state, i + 1);
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}
