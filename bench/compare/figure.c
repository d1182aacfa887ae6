/* Picks the state and the unit that runs have in common. */
#include "bench/compare/compare.h"
#include "bench/measure/figures/figures.h"

static bool has_state(const struct run *run, enum core_state state)
{
    if (state == STATE_SHARED && run->rounds == ROUNDS_SELDOM_ALONE)
        return run->states[state].launch_count >= 2;
    if (state == STATE_SHARED)
        return run->states[state].launch_count >= ENOUGH_LAUNCHES;
    return state == STATE_ALL || run->rounds == ROUNDS_ALONE;
}

static double share_with_state(const struct pool *pool, enum core_state state)
{
    double count = 0;

    EACH(run, pool->runs) {
        if (has_state(&run, state))
            count++;
    }
    return count / (double)pool->runs.count;
}

struct interval run_figure(const struct run *run, struct figure_choice choice)
{
    const struct host_record *host = &run->result->host;
    const struct run_state *in = &run->states[choice.state];
    struct interval figure = choice.metric == COST ? in->cost : in->round_trip;

    if (!has_state(run, choice.state))
        return NO_FIGURE;
    if (choice.metric == RATE)
        return run->rate;
    if (choice.unit == run->quoted.unit)
        return figure;
    return interval_scaled(figure, unit_hz(host, choice.unit) / unit_hz(host, run->quoted.unit));
}

/* Core cycles compare within one CPU model, TSC cycles at one rate, and time always. */
static enum unit common_unit(const struct pool *old, const struct pool *new,
                             const struct runs *runs)
{
    enum unit unit = old->runs.items[0].quoted.unit;
    bool is_common = unit != UNIT_CORE || same_cpu_model(&old->group->key, &new->group->key);
    bool has_rates = true;
    double lowest = INFINITY, highest = 0;

    EACH(run, *runs) {
        is_common &= run.quoted.unit == unit;
        has_rates &= run.result->host.tsc_hz > 0;
        lowest = fmin(lowest, run.result->host.tsc_hz);
        highest = fmax(highest, run.result->host.tsc_hz);
    }
    if (is_common && unit != UNIT_TSC)
        return unit;
    return has_rates && tsc_rates_differ(lowest, highest) ? UNIT_NS : UNIT_TSC;
}

static bool has_run(const struct runs *runs, enum row_rounds rounds)
{
    EACH(run, *runs) {
        if (run.rounds == rounds)
            return true;
    }
    return false;
}

static enum core_state common_state(const double shares[STATES], const struct runs *runs,
                                    double least_share)
{
    if (shares[STATE_ALONE] >= least_share)
        return STATE_ALONE;
    if (shares[STATE_SHARED] >= least_share)
        return STATE_SHARED;
    /* All rounds of a quiet run and of a busy one are unlike, so runs are left out instead. */
    if (has_run(runs, ROUNDS_ALONE) && has_run(runs, ROUNDS_SELDOM_ALONE))
        return shares[STATE_SHARED] > shares[STATE_ALONE] ? STATE_SHARED : STATE_ALONE;
    return STATE_ALL;
}

struct figure_choice figure_choose(const struct pool *old, const struct pool *new,
                                   enum metric metric, double least_share)
{
    struct figure_choice choice = {.metric = metric, .state = STATE_ALL};
    SCOPED(runs) runs = {0};
    double shares[STATES];

    PUSH_ALL(runs, old->runs);
    PUSH_ALL(runs, new->runs);
    for (enum core_state state = 0; state < STATES; state++)
        shares[state] = fmin(share_with_state(old, state), share_with_state(new, state));
    if (metric == RATE) {
        choice.unit_name = or_else(old->row->unit, "operations/s");
    } else {
        choice.state = common_state(shares, &runs, least_share);
        choice.unit = common_unit(old, new, &runs);
        choice.unit_name = unit_names[choice.unit];
    }
    choice.share = shares[choice.state];
    if (choice.state != STATE_ALL || has_run(&runs, ROUNDS_ALONE))
        choice.state_name = state_names[choice.state];
    return choice;
}
