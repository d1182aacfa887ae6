/* Shuffles the blocks of each round, so that no treatment always follows the same one. */
#include "lib/method/schedule.h"

#include "lib/method/random.h"

enum { FIRST_DIRECT_ROUND = 2 };

void schedule_open(struct schedule *schedule, const bool *in_play, uint32_t treatment_count,
                   uint32_t traits, uint64_t seed)
{
    *schedule = (struct schedule){.random = seed, .traits = traits};
    for (uint32_t treatment = 0; treatment < treatment_count; treatment++)
        if (in_play[treatment])
            schedule->treatments[schedule->count++] = treatment;
}

struct block_plan schedule_next(struct schedule *schedule)
{
    /* One step of a Fisher-Yates shuffle, so that every turn takes the same short time. */
    uint32_t *rest = schedule->treatments + schedule->position;
    uint32_t pick = random_below(&schedule->random, schedule->count - schedule->position);
    struct block_plan block_plan = {.round = schedule->round, .treatment = rest[pick]};
    rest[pick] = rest[0];
    rest[0] = block_plan.treatment;

    bool new_place =
        schedule->traits & SCHEDULE_MOVES && block_plan.round % ROUNDS_A_PLACEMENT == 0;
    block_plan.moves = new_place && schedule->position == 0;
    block_plan.warm_up = block_plan.round == 0 || new_place;
    block_plan.direct =
        schedule->traits & SCHEDULE_DIRECT && block_plan.round % DIRECT_EVERY == FIRST_DIRECT_ROUND;
    schedule->position++;
    block_plan.last = schedule->position == schedule->count;
    if (block_plan.last) {
        schedule->position = 0;
        schedule->round++;
        block_plan.may_stop =
            schedule->round >=
            (schedule->traits & SCHEDULE_DIRECT ? LEAST_ROUNDS : LEAST_ROUNDS - 1);
    }
    return block_plan;
}
