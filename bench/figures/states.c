/* Works out each row's figures with the core alone and shared, and picks the leading state. */
#include <math.h>

#include "bench/figures/summarise.h"
#include "lib/method/core.h"

/* Even so few give an interval that is nearer the truth than a narrow one of mixed rounds. */
enum { LEAST_QUIET_LAUNCHES = 4 };

static struct series in_core_cycles(const struct series *launches, enum metric metric)
{
    struct series converted = {0};

    EACH(value, launches[metric]) {
        if (value_at < launches[CLOCK].count)
            PUSH(converted, value * CLOCK_CYCLES / launches[CLOCK].items[value_at]);
    }
    return converted;
}

struct state_figures state_figures_of(const struct series *launches)
{
    SCOPED struct series trips = in_core_cycles(launches, CYCLES);
    SCOPED struct series costs = in_core_cycles(launches, COST);

    return (struct state_figures){.launch_count = (double)known_values(&launches[CYCLES]),
                                  .cycles = across_launches(&launches[CYCLES]),
                                  .cycles_core = across_launches(&trips),
                                  .cost = costs_across_launches(&launches[COST]),
                                  .cost_core = costs_across_launches(&costs)};
}

static enum row_rounds rounds_for(const struct row *row)
{
    size_t all = row->states[STATE_ALL].launches[CYCLES].count;
    size_t quiet = known_values(&row->states[STATE_ALONE].launches[CYCLES]);

    if (row->states[STATE_ALONE].rounds + row->states[STATE_SHARED].rounds == 0)
        return ROUNDS_UNSORTED;
    return quiet >= LEAST(LEAST_QUIET_LAUNCHES, MOST(all, 2)) ? ROUNDS_ALONE : ROUNDS_SELDOM_ALONE;
}

static void summarise_state(struct row *row, enum core_state state)
{
    struct state_figures *own = &row->states[state];
    struct state_figures found = state_figures_of(own->launches);

    found.rounds = own->rounds;
    found.share = own->rounds / row->states[STATE_ALL].rounds;
    for (enum metric metric = 0; metric < METRICS; metric++) {
        /* The shared costs are saved for the chart of cost against time. */
        bool is_drawn = state == STATE_SHARED && metric == COST && !row_is_baseline(row) &&
                        found.launch_count > 0;
        if (state == row_leading_state(row))
            PUSH_ALL(row->launches[metric], own->launches[metric]);
        found.launches[metric] = own->launches[metric];
        if (!is_drawn)
            found.launches[metric].count = 0;
    }
    *own = found;
}

static void describe_clock(struct result *result)
{
    SCOPED struct series rates = {0};

    EACH(row, result->rows) {
        EACH(ticks, row->launches[CLOCK]) {
            if (ticks > 0)
                PUSH(rates, result->host.tsc_hz * CLOCK_CYCLES / ticks);
        }
    }
    if (rates.count > 1)
        result->host.core_hz = round(trimmed_centre(rates.items, rates.count).value / 1e6) * 1e6;
}

void states_summarise(struct result *result)
{
    EACH(row, result->rows) {
        if (row->status != ROW_OK || !(row->states[STATE_ALL].rounds > 0))
            continue;
        row->rounds = rounds_for(row);
        enum core_state end = row->rounds == ROUNDS_UNSORTED ? STATE_ALL + 1 : STATES;
        for (enum core_state state = STATE_ALL; state < end; state++)
            summarise_state(row, state);
        EACH(counter, row->counters) {
            const struct series *launches =
                row->rounds == ROUNDS_ALONE ? counter->alone : counter->all;
            counter->per_exit = across_launches(&launches[FORM_LEVEL]);
            counter->change = across_launches(&launches[FORM_CHANGE]);
        }
        if (row->rounds == ROUNDS_SELDOM_ALONE)
            result_warn(result, "The core was seldom alone, so measure again when it is quieter.");
    }
    describe_clock(result);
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
