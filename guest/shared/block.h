/* A block: the run of exits under one mitigation that every way of measuring is built from. */
#pragma once

#include "guest/shared/base.h"

enum {
    BLOCK_EXITS = 32,
    BLOCK_WARM_UP = 4, /* these still carry the previous block's predictor state */
    DIRECT_EVERY = 8,  /* one round in this many times the mitigation itself */
};

/* Low halves of the TSC: differences stay right across a wrap. */
struct stamp {
    uint32_t at;
    uint32_t done; /* after the mitigation, in a direct round */
    uint32_t cpu;
    uint32_t interrupted;
};

/* Turns a block's stamps into samples, without the warm-up and disturbed ones. Returns how many. */
uint32_t block_samples(const struct stamp *stamps, bool direct, uint32_t *samples);

void sort_samples(uint32_t *samples, uint32_t count);

/*
 * The mean of the samples from one TSC step below the lower quartile to one above the upper, in
 * hundredths of a cycle. Without that margin a coarse TSC pins the result to a multiple of its
 * step. Sorts the samples, of which there is at least one.
 */
uint64_t block_level(uint32_t *samples, uint32_t count, uint32_t tsc_step);

/* The smallest amount by which the TSC is seen to move: 1 or 2 on Intel, 20 or more on Zen. */
uint32_t tsc_step_measure(void);
