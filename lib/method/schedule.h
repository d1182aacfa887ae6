/*
 * The order of blocks within a launch, for every way of measuring.
 *
 * A pair is a mitigation and its control, and each of the two is a treatment. A placement puts the
 * code at new addresses and runs one pair there for several rounds. No other pair runs in between,
 * because a treatment can change what later ones cost. A round is one block of each of the pair's
 * treatments, in a random order. A pass gives each pair one placement, in a random order too.
 *
 * Call schedule_next() for each block, and stop only after one that says that you may.
 */
#pragma once

#include "lib/method/arena.h"

enum {
    NO_TREATMENT = ARENA_SLOTS,
    DIRECT_EVERY = 8,        /* one round in this many times the mitigation itself */
    ROUNDS_A_PLACEMENT = 16, /* the first of them warms the code up */
    LEAST_ROUNDS = 4,        /* the warm-up, two of round trips, and a direct one */
};

struct pair {
    uint32_t treatment; /* NO_TREATMENT if the pair does not run */
    uint32_t control;   /* may be NO_TREATMENT, or the treatment itself */
    uint32_t washout;   /* untimed blocks between one of the treatment and any other */
};

struct block_plan {
    uint32_t round, pair, treatment;
    bool moves;    /* it begins a placement */
    bool warm_up;  /* counted, and not timed */
    bool direct;   /* time the mitigation and not the round trip */
    bool last;     /* of its round */
    bool may_stop; /* it ends a pass */
};

struct schedule {
    /* For the caller to set, with all else zeroed. At least one of the pairs runs. */
    const struct pair *pairs;
    uint32_t pair_count;
    uint32_t rounds; /* of a placement */
    bool has_direct;
    uint64_t random;

    uint32_t order[ARENA_SLOTS], count, place; /* the pairs of this pass, and which is due */
    uint32_t round, second;                    /* second is the round's other treatment */
    bool in_round, is_delayed;
    struct block_plan due;    /* the next block that is no washout */
    uint32_t lingering, owed; /* the treatment that needs a washout, and the blocks left of it */
};

struct block_plan schedule_next(struct schedule *schedule);
/* Sets the flag of each treatment that the pairs run. */
void pairs_mark(const struct pair *pairs, uint32_t count, bool *in_play);
