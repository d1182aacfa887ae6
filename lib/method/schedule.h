/*
 * The order of blocks within a launch, for every way of measuring.
 *
 * A treatment is one mitigation or one control. A round gives each treatment one block, in a
 * shuffled order. Call schedule_next() for each block, and stop only after a turn that says that
 * you may.
 */
#pragma once

#include "lib/method/arena.h"

enum {
    DIRECT_EVERY = 8, /* one round in this many times the mitigation itself */
    ROUNDS_A_PLACEMENT = 16,
    LEAST_ROUNDS = 4, /* the warm-up, two of round trips, and a direct one where there are such */
};

struct block_plan {
    uint32_t round, treatment;
    bool moves;    /* place the code afresh before this block */
    bool warm_up;  /* counted, and not timed */
    bool direct;   /* time the mitigation and not the round trip */
    bool last;     /* of its round */
    bool may_stop; /* it ends a round, and there have been enough */
};

enum schedule_trait {
    SCHEDULE_DIRECT = 1 << 0,
    SCHEDULE_MOVES = 1 << 1, /* where code lies changes its cost, so a launch tries many places */
};

struct schedule {
    uint64_t random;
    uint32_t round, position, count;
    uint32_t traits;
    uint32_t treatments[ARENA_SLOTS];
};

/* in_play has treatment_count flags, of which at least one is set. */
void schedule_open(struct schedule *schedule, const bool *in_play, uint32_t treatment_count,
                   uint32_t traits, uint64_t seed);
struct block_plan schedule_next(struct schedule *schedule);
