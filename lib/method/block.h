/* A block: the run of exits under one mitigation that every way of measuring is built from. */
#pragma once

#include "lib/method/schedule.h"

enum {
    BLOCK_EXITS = 32,   /* short enough that few blocks meet a timer interrupt */
    BLOCK_WARM_UP = 4,  /* not timed: the loop has just been pointed at other code */
    LEAST_SAMPLES = 16, /* with fewer, the quartiles would not keep an outlier out of the level */
    HUNDREDTHS = 100,   /* levels are integers in this fraction of their unit */
    MAX_COUNTERS = 8,
};

/* What a block can have a level of. */
enum channel {
    CHANNEL_TRIP,    /* cycles from one exit to the next */
    CHANNEL_DIRECT,  /* cycles in the mitigation */
    CHANNEL_VMM,     /* cycles from the end of the mitigation to the next entry */
    CHANNEL_CLOCK,   /* cycles that the latency reference took */
    CHANNEL_COUNTER, /* the first of the perf events, for each exit */
    CHANNELS = CHANNEL_COUNTER + MAX_COUNTERS,
};

/* Whether the core's other thread was at work. Every round counts towards STATE_ALL. */
enum core_state { STATE_ALL, STATE_ALONE, STATE_SHARED, STATES };

/* The proof of work. Each is read from a counter of its own, and never copied from another. */
struct counts {
    uint64_t planned, iterations, user_exits, runs, kvm_exits, signal_exits, dropped;
    uint64_t interrupts, peer_turns, kvm_user_exits;
};

/* All that a producer hands to the ledger. */
struct block {
    struct block_plan block_plan;
    enum core_state state; /* STATE_ALL if unknown */
    uint32_t samples;
    uint32_t present; /* a bit for each channel that has a level */
    int64_t levels[CHANNELS];
};

static inline void block_set(struct block *block, enum channel channel, int64_t level)
{
    block->present |= 1U << channel;
    block->levels[channel] = level;
}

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

/* Gives a block the level of what a timed loop stamped. samples has room for BLOCK_EXITS. */
void block_add_stamps(struct block *block, const struct stamp *stamps, uint32_t tsc_step,
                      uint32_t *samples);

/* The smallest amount by which the TSC is seen to move: 1 or 2 on Intel, 20 or more on Zen. */
uint32_t tsc_step_measure(void);
