/* Picks the state and the unit that runs have in common. */
#include "bench/compare/figure.h"

#include <math.h>

#include "bench/figures/summarise.h"

static bool has_state(const struct run *run, enum core_state state)
{
    if (state == STATE_SHARED)
        return run->states[state].launch_count >= ENOUGH_LAUNCHES;
    return state == STATE_ALL || run->state == ROW_ALONE;
}

/* A few busy nights must not cost a long history its best figure. */
static bool most_have_state(const struct pool *pool, enum core_state state)
{
    size_t count = 0;

    EACH(run, pool->runs) {
        count += has_state(&run, state);
    }
    return 2 * count >= pool->runs.count;
}

bool run_has_plain(const struct run *run)
{
    return isfinite(fmax(run->states[STATE_ALL].plain, run->states[STATE_ALONE].plain));
}

struct interval run_figure(const struct run *run, struct figure_choice choice)
{
    const struct host_record *host = &run->result->host;
    const struct run_state *in = &run->states[choice.state];
    struct interval figure = choice.metric == COST ? in->cost : in->cycles;

    if (!has_state(run, choice.state))
        return NO_FIGURE;
    if (choice.metric == RATE)
        return run->rate;
    if (choice.metric == CYCLES && run_has_plain(run))
        figure = centred_on(figure, in->plain + in->cost.value);
    if (choice.in_core)
        return choice.metric == COST ? in->cost_core
                                     : interval_scaled(figure, host->core_hz / host->tsc_hz);
    return interval_scaled(figure, choice.in_time ? 1e9 / host->tsc_hz : 1);
}

struct figure_choice figure_choose(const struct pool *old, const struct pool *new,
                                   enum metric metric)
{
    const struct pool *sides[] = {old, new};
    struct figure_choice choice = {.metric = metric, .state = STATE_ALL};
    bool has_core = same_cpu_model(&old->group->key, &new->group->key), has_rates = true;
    double lowest = INFINITY, highest = 0;

    if (metric == RATE)
        return choice;
    for (enum core_state state = STATE_SHARED; state >= STATE_ALONE; state--)
        if (most_have_state(old, state) && most_have_state(new, state))
            choice.state = state;
    choice.in_core = true;
    for (size_t i = 0; i < COUNT(sides); i++) {
        EACH(run, sides[i]->runs) {
            has_core &= !has_state(&run, choice.state) || isfinite(run_figure(&run, choice).value);
            has_rates &= run.result->host.tsc_hz > 0;
            lowest = fmin(lowest, run.result->host.tsc_hz);
            highest = fmax(highest, run.result->host.tsc_hz);
        }
    }
    choice.in_core = has_core;
    choice.in_time = has_rates && tsc_rates_differ(lowest, highest);
    return choice;
}

static double value_of(const struct run *run, const void *choice)
{
    return run_figure(run, *(const struct figure_choice *)choice).value;
}

struct readings figure_readings(const struct pool *pool, struct figure_choice choice)
{
    return pool_readings(pool, choice.metric, value_of, &choice);
}

const char *figure_state_name(const struct pool *old, const struct pool *new, enum core_state state)
{
    if (state != STATE_ALL)
        return state == STATE_ALONE ? "alone" : "shared";
    return old->row->state == ROW_ALONE || new->row->state == ROW_ALONE ? "all" : NULL;
}
