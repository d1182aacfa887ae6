/* A ledger of one pair, for programs that make up or time their own blocks. */
#pragma once

#include <math.h>
#include <stdio.h>

#include "lib/base/memory.h"
#include "lib/method/ledger.h"

/* The ledger and its room, in one allocation. Treatment 0 is the control of treatment 1. */
static inline struct ledger *pair_ledger(uint32_t capacity)
{
    struct ledger_shape shape = {2, CHANNEL_DIRECT + 1, capacity};
    struct ledger *ledger = allocate(1, sizeof(*ledger) + ledger_room(shape));
    ledger_open(ledger, shape, (struct pair[]){{0, 0, 0}, {1, 0, 0}}, ledger + 1);
    return ledger;
}

static inline struct block made_up_block(uint32_t treatment, double level, enum core_state state)
{
    struct block block = {.block_plan = {.pair = 1, .treatment = treatment, .last = treatment == 1},
                          .state = state,
                          .samples = BLOCK_EXITS};
    block_set(&block, CHANNEL_TRIP, llround(level * HUNDREDTHS));
    return block;
}

static inline void add_round(struct ledger *ledger, double control, double own,
                             enum core_state state)
{
    struct block blocks[] = {made_up_block(0, control, state), made_up_block(1, own, state)};
    ledger_add(ledger, &blocks[0]);
    ledger_add(ledger, &blocks[1]);
}

/* NAN if the ledger has none. */
static inline double trip_figure(const struct ledger *ledger, uint32_t pair, enum form form,
                                 enum core_state state)
{
    int64_t figure;
    if (!ledger_figure(ledger, (struct ledger_query){pair, CHANNEL_TRIP, form, state, 0, 1},
                       &figure))
        return NAN;
    return (double)figure / HUNDREDTHS;
}

static inline void print_control_and_change(const struct ledger *ledger)
{
    printf("%f %f\n",
           trip_figure(ledger, 1, FORM_LEVEL, STATE_ALL) -
               trip_figure(ledger, 1, FORM_CHANGE, STATE_ALL),
           trip_figure(ledger, 1, FORM_CHANGE, STATE_ALL));
    fflush(stdout);
}
