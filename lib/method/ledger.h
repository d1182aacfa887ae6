/*
 * Turns one launch's blocks into its figures. This is the only statement of that method: which
 * blocks count, how they pair up, and how rounds become a figure.
 *
 * Give ledger_open() the pairs and ledger_room() bytes. Push every block with ledger_add(), those
 * of one round together, and the counts with ledger_count(). Then read each figure with
 * ledger_figure(), and call ledger_clear() before the next launch. It is all in integers, because
 * the boot image has no floating point.
 */
#pragma once

#include "lib/method/block.h"

enum { LEAST_ROUNDS_OF_A_STATE = 8 }; /* fewer make a launch's figure mostly noise */

enum form {
    FORM_LEVEL,  /* of the treatment */
    FORM_CHANGE, /* treatment minus control within a round, which cancels any slower drift */
    FORMS,
};

struct ledger_shape {
    uint32_t pair_count;
    uint32_t channels; /* it keeps those below this one */
    uint32_t capacity; /* even; beyond so many rounds, neighbours are averaged */
};

struct ledger {
    struct ledger_shape shape;
    struct pair pairs[ARENA_SLOTS];
    struct counts counts[ARENA_SLOTS];
    struct block own, control; /* of the open round */
    struct column_head *heads;
    int64_t *values;
};

/* What a figure is taken over. */
struct ledger_query {
    uint32_t pair;
    enum channel channel;
    enum form form;
    enum core_state state;
    uint32_t part, parts; /* one of several consecutive stretches, or 0 of 1 */
};

size_t ledger_room(struct ledger_shape shape);
void ledger_open(struct ledger *ledger, struct ledger_shape shape, const struct pair *pairs,
                 void *room);
void ledger_clear(struct ledger *ledger);
void ledger_add(struct ledger *ledger, const struct block *block);
void ledger_count(struct ledger *ledger, uint32_t treatment, struct counts counts);

/* Rounds in which the pair had round trips, in that state. */
uint64_t ledger_rounds(const struct ledger *ledger, uint32_t pair, enum core_state state);
/* The interquartile mean over rounds, in hundredths. False if there are too few. */
bool ledger_figure(const struct ledger *ledger, struct ledger_query query, int64_t *figure);

void counts_add(struct counts *sum, struct counts more);

/* What the counts of a treatment must come to. */
struct expectation {
    bool planned;      /* we drive the guest, so we know how many iterations are due */
    bool user_exits;   /* each iteration reaches userspace */
    bool kvm_exits;    /* each iteration exits, at least to KVM */
    bool signal_exits; /* each iteration ends for a signal, and none in a VM exit */
    uint64_t slack;    /* threads that may have been stopped between a run and its exit's count */
};

bool counts_agree(const struct counts *counts, struct expectation expected);
