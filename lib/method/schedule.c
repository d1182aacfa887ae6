/* Gives each pair placements of its own, and shuffles the pairs and each round. */
#include "lib/method/schedule.h"

#include "lib/method/random.h"

enum { FIRST_DIRECT_ROUND = 2 };

static void begin_pass(struct schedule *schedule)
{
    uint32_t shuffled[ARENA_SLOTS];

    random_order(&schedule->random, shuffled, schedule->pair_count);
    schedule->count = 0;
    schedule->place = 0;
    for (uint32_t i = 0; i < schedule->pair_count; i++)
        if (schedule->pairs[shuffled[i]].treatment != NO_TREATMENT)
            schedule->order[schedule->count++] = shuffled[i];
}

/* Gives the round's first treatment, and keeps any other for later. */
static uint32_t begin_round(struct schedule *schedule, struct pair pair)
{
    schedule->in_round = pair.control != NO_TREATMENT && pair.control != pair.treatment;
    bool control_first = schedule->in_round && random_below(&schedule->random, 2) == 0;
    schedule->second = control_first ? pair.treatment : pair.control;
    return control_first ? pair.control : pair.treatment;
}

static struct block_plan plan_block(struct schedule *schedule)
{
    if (schedule->place == schedule->count)
        begin_pass(schedule);
    struct block_plan plan = {.round = schedule->round, .pair = schedule->order[schedule->place]};
    plan.warm_up = plan.round == 0;
    plan.moves = plan.warm_up && !schedule->in_round;
    plan.direct = schedule->has_direct && plan.round % DIRECT_EVERY == FIRST_DIRECT_ROUND;
    if (schedule->in_round) {
        plan.treatment = schedule->second;
        schedule->in_round = false;
    } else {
        plan.treatment = begin_round(schedule, schedule->pairs[plan.pair]);
    }

    plan.last = !schedule->in_round;
    if (plan.last)
        schedule->round++;
    if (schedule->round == schedule->rounds) {
        schedule->round = 0;
        schedule->place++;
    }
    plan.may_stop = schedule->place == schedule->count;
    return plan;
}

struct block_plan schedule_next(struct schedule *schedule)
{
    if (!schedule->is_delayed)
        schedule->due = plan_block(schedule);
    struct block_plan plan = schedule->due;
    const struct pair *pair = &schedule->pairs[plan.pair];

    /* A washout runs the treatment that comes next, so it warms that one up as well. */
    schedule->is_delayed = schedule->owed && plan.treatment != schedule->lingering;
    if (schedule->is_delayed) {
        schedule->owed--;
        schedule->due.moves = false;
        plan.warm_up = true;
        plan.last = false;
        plan.may_stop = false;
    } else if (plan.treatment == pair->treatment) {
        schedule->lingering = plan.treatment;
        schedule->owed = pair->washout;
    }
    return plan;
}

void pairs_mark(const struct pair *pairs, uint32_t count, bool *in_play)
{
    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        if (pair->treatment == NO_TREATMENT)
            continue;
        in_play[pair->treatment] = true;
        if (pair->control != NO_TREATMENT)
            in_play[pair->control] = true;
    }
}
