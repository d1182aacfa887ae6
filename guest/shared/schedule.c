/* Shuffling keeps any cell from always following the same other one. */
#include "guest/shared/schedule.h"

#include "guest/shared/random.h"

enum { FIRST_DIRECT_ROUND = 2 };

void schedule_open(struct schedule *schedule, const bool *in_play, uint32_t cell_count,
                   uint32_t traits, uint64_t seed)
{
    *schedule = (struct schedule){.random = seed, .traits = traits};
    for (uint32_t cell = 0; cell < cell_count; cell++)
        if (in_play[cell])
            schedule->cells[schedule->count++] = cell;
}

struct turn schedule_next(struct schedule *schedule)
{
    /* One step of a Fisher-Yates shuffle, so that every turn takes the same short time. */
    uint32_t *rest = schedule->cells + schedule->position;
    uint32_t pick = random_below(&schedule->random, schedule->count - schedule->position);
    struct turn turn = {.round = schedule->round, .cell = rest[pick]};
    rest[pick] = rest[0];
    rest[0] = turn.cell;

    bool new_place = schedule->traits & SCHEDULE_MOVES && turn.round % ROUNDS_A_PLACEMENT == 0;
    turn.moves = new_place && schedule->position == 0;
    turn.warm_up = turn.round == 0 || new_place;
    turn.direct =
        schedule->traits & SCHEDULE_DIRECT && turn.round % DIRECT_EVERY == FIRST_DIRECT_ROUND;
    schedule->position++;
    turn.last = schedule->position == schedule->count;
    if (turn.last) {
        schedule->position = 0;
        schedule->round++;
        turn.may_stop = schedule->round >=
                        (schedule->traits & SCHEDULE_DIRECT ? LEAST_ROUNDS : LEAST_ROUNDS - 1);
    }
    return turn;
}
