/* Works out each row's figures with the core alone and shared, and picks the leading state. */
#include "bench/figures/states.h"

#include <math.h>

#include "bench/figures/summarise.h"
#include "lib/method/core.h"

/* Even so few give an interval that is nearer the truth than a narrow one of mixed rounds. */
enum { LEAST_QUIET_LAUNCHES = 4 };
#define CLOCK_MOVED 0.03

bool can_lead_alone(const struct result *result, const struct row *row)
{
    EACH(other, result->rows) {
        if (other->status != ROW_OK || !same_text(key_subject(&other->key), key_subject(&row->key)))
            continue;
        size_t wanted = LEAST(LEAST_QUIET_LAUNCHES, MOST(other->launches[CYCLES].count, 2));
        if (known_values(&other->states[STATE_ALONE].launches[CYCLES]) < wanted)
            return false;
    }
    return true;
}

struct series costs_in_core_cycles(const struct series *launches)
{
    struct series costs = {0};

    EACH(cost, launches[COST]) {
        if (cost_at < launches[CLOCK].count)
            PUSH(costs, cost * CLOCK_CYCLES / launches[CLOCK].items[cost_at]);
    }
    return costs;
}

/* How far the clock lies from its mean in a typical launch, as a share of it. */
static double clock_deviation(const struct series *launches)
{
    SCOPED struct series ticks = without_gaps(&launches[CLOCK], NULL);
    double median, deviation = robust_deviation(ticks.items, ticks.count, &median);

    return fmax(deviation / median, 0);
}

/* More launches do not tell where the clock will be in the next run, so this does not shrink. */
static struct interval allowing_for_clock(struct interval figure, double deviation)
{
    double reach = hypot(figure.high - figure.value,
                         normal_critical(INTERVAL_LEVEL) * deviation * figure.value);

    return (struct interval){figure.value, figure.value - reach, figure.value + reach, figure.p};
}

static void summarise_state(struct state_figures *state, const struct series *launches,
                            double all_rounds)
{
    SCOPED struct series in_core = costs_in_core_cycles(launches);
    double deviation = clock_deviation(launches);

    state->share = state->rounds / all_rounds;
    state->launch_count = (double)known_values(&launches[CYCLES]);
    state->cycles = allowing_for_clock(across_launches(&launches[CYCLES], NULL), deviation);
    state->cost = allowing_for_clock(costs_across_launches(&launches[COST], NULL), deviation);
    state->cost_core = costs_across_launches(&in_core, NULL);
}

static void summarise_counters(struct row *row)
{
    EACH(counter, row->counters) {
        const struct series *launches = row->state == ROW_ALONE ? counter->alone : counter->all;
        counter->per_exit = across_launches(&launches[FORM_LEVEL], NULL);
        counter->change = across_launches(&launches[FORM_CHANGE], NULL);
    }
}

static void summarise_states(struct row *row)
{
    struct state_figures *states = row->states;
    double rounds = states[STATE_ALL].rounds;
    summarise_state(&states[STATE_ALL], row->launches, rounds);
    for (enum core_state state = STATE_ALONE; state < STATES; state++)
        if (row->state != ROW_STATE_UNKNOWN)
            summarise_state(&states[state], states[state].launches, rounds);
    for (enum metric metric = 0; metric < METRICS; metric++) {
        struct series *quiet = &states[STATE_ALONE].launches[metric];
        struct series all = row->launches[metric];
        if (row->state == ROW_ALONE) {
            row->launches[metric] = *quiet;
            *quiet = all;
        }
        quiet->count = 0;
        /* Only this is saved, for the chart of cost against time. */
        if (metric != COST || row_is_baseline(row) || !(states[STATE_SHARED].launch_count > 0))
            states[STATE_SHARED].launches[metric].count = 0;
    }
    summarise_counters(row);
}

static enum row_state state_for(const struct result *result, const struct row *row)
{
    if (row->states[STATE_ALONE].rounds + row->states[STATE_SHARED].rounds == 0)
        return ROW_STATE_UNKNOWN;
    return can_lead_alone(result, row) ? ROW_ALONE : ROW_SHARED;
}

static void describe_clock(struct result *result)
{
    SCOPED struct series rates = {0};
    EACH(row, result->rows) {
        EACH(ticks, row->launches[CLOCK]) {
            if (ticks > 0 && row_is_baseline(row))
                PUSH(rates, result->host.tsc_hz * CLOCK_CYCLES / ticks);
        }
    }
    if (!rates.count)
        return;
    sort_values(rates.items, rates.count);
    double low = quantile(rates.items, rates.count, 0.1),
           high = quantile(rates.items, rates.count, 0.9);
    result->host.core_hz = round(trimmed_mean(rates.items, rates.count, 0.2) / 1e6) * 1e6;
    if (high - low > CLOCK_MOVED * low)
        result_warn(result,
                    "The core's clock moved by more than %.0f%% during the run. Figures in TSC "
                    "cycles move with it, so their intervals are wider than those in core cycles.",
                    100 * CLOCK_MOVED);
}

void states_summarise(struct result *result)
{
    EACH(row, result->rows) {
        if (row->status == ROW_OK && row->states[STATE_ALL].rounds > 0)
            row->state = state_for(result, row);
    }
    EACH(row, result->rows) {
        if (row->state != ROW_STATELESS)
            summarise_states(row);
        if (row->state == ROW_SHARED)
            result_warn(result,
                        "The core was %s seen alone, so the figures include a busy sibling thread "
                        "and may not repeat. Measure for longer, or when the machine is quieter.",
                        row->states[STATE_ALONE].rounds > 0 ? "too seldom" : "never");
    }
    describe_clock(result);
}

struct interval cost_evidence(const struct row *row, size_t *launches)
{
    struct interval own = row->figures[COST], all = row->states[STATE_ALL].cost;
    *launches = known_values(&row->launches[COST]);
    if (row->state != ROW_ALONE || !(row->states[STATE_SHARED].launch_count > 0))
        return own;
    /* The better of two tests, each at half the level, and only in the direction that is shown. */
    bool all_is_better = all.p < own.p && all.value * own.value > 0;
    struct interval evidence = all_is_better ? all : own;
    evidence.p = fmin(2 * evidence.p, 1);
    *launches = (size_t)row->states[STATE_ALL].launch_count;
    return evidence;
}

void find_split(struct row *row)
{
    SCOPED struct series costs = without_gaps(&row->launches[COST], NULL);
    size_t lower = two_groups(costs.items, costs.count);
    const size_t starts[] = {0, lower, costs.count};
    for (size_t i = 0; i < 2 && lower; i++) {
        size_t count = starts[i + 1] - starts[i];
        struct mode mode = {(double)count / (double)costs.count,
                            trimmed_interval(costs.items + starts[i], count)};
        PUSH(row->split, duplicate(&mode, sizeof(mode)));
    }
}

bool lacks_quiet(const struct result *result)
{
    EACH(row, result->rows) {
        size_t quiet = known_values(&row->states[STATE_ALONE].launches[CYCLES]);
        if (row->status == ROW_OK && row->states[STATE_SHARED].rounds > 0 &&
            quiet < ENOUGH_LAUNCHES)
            return true;
    }
    return false;
}
