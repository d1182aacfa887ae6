/* Works out each row's figures with the core alone and shared, and picks the leading state. */
#include "bench/measure/figures/figures.h"
#include "lib/method/core.h"

static struct series in_core_cycles(const struct series *launches, enum metric metric)
{
    struct series converted = {0};

    EACH_AT(value_at, value, launches[metric]) {
        if (value_at < launches[CLOCK].count)
            PUSH(converted, value * CLOCK_CYCLES / launches[CLOCK].items[value_at]);
    }
    return converted;
}

struct state_figures state_figures_of(const struct row *row, enum core_state state, double seconds)
{
    const struct series *launches = row->states[state].launches;
    SCOPED(series) trips = in_core_cycles(launches, CYCLES);
    SCOPED(series) costs = in_core_cycles(launches, COST);
    struct state_figures figures = {.launch_count = (double)known_values(&launches[CYCLES]),
                                    .cycles = across_launches(&launches[CYCLES]),
                                    .cycles_core = across_launches(&trips),
                                    .cost = costs_across_launches(&launches[COST]),
                                    .cost_core = costs_across_launches(&costs),
                                    .route_cost = across_launches(&launches[ROUTE_COST])};
    bool is_short = is_too_short(row, state, seconds);
    struct level_risk of_trip = {is_short, is_barrier(row) || row->on_top_of, true};
    struct level_risk of_cost = {is_short, is_barrier(row), false};

    figures.cycles = allow_for_levels(figures.cycles, &launches[CYCLES], of_trip);
    figures.cycles_core = allow_for_levels(figures.cycles_core, &trips, of_trip);
    figures.cost = allow_for_levels(figures.cost, &launches[COST], of_cost);
    figures.cost_core = allow_for_levels(figures.cost_core, &costs, of_cost);
    return figures;
}

static bool has_rounds(const struct row *row)
{
    return row->status == ROW_OK && row->states[STATE_ALL].rounds > 0;
}

static bool is_sorted(const struct row *row)
{
    return row->states[STATE_ALONE].rounds + row->states[STATE_SHARED].rounds > 0;
}

/* Rows that are set against each other: those of one exit, and the parts of a real exit. */
static struct groups tables_of(const struct result *result)
{
    struct groups tables = {0};
    bool has_parts = false;

    EACH(row, result->rows) {
        has_parts |= row->key.reach == REACH_KVM_RUN;
    }
    EACH(row, result->rows) {
        bool is_joined = has_parts && (row->key.reach == REACH_USER_EXIT || is_part(&row->key));
        if (has_rounds(row))
            groups_add(&tables, is_joined ? "" : key_subject(&row->key), row);
    }
    return tables;
}

/* The launches that every row of the table has in that state. */
static size_t launches_in(const struct group *table, enum core_state state)
{
    size_t fewest = SIZE_MAX;

    EACH_OF(const struct row, row, table) {
        fewest = LEAST(fewest, known_values(&row->states[state].launches[CYCLES]));
    }
    return fewest;
}

static enum core_state state_of_table(const struct group *table)
{
    size_t alone = launches_in(table, STATE_ALONE), shared = launches_in(table, STATE_SHARED);

    if (MOST(alone, shared) < 2)
        return STATE_ALL;
    return alone >= LEAST(ENOUGH_LAUNCHES, shared) ? STATE_ALONE : STATE_SHARED;
}

static void summarise_state(struct row *row, enum core_state state, double seconds)
{
    struct state_figures *own = &row->states[state];
    struct state_figures found = state_figures_of(row, state, seconds);

    found.rounds = own->rounds;
    found.share = own->rounds / row->states[STATE_ALL].rounds;
    for (enum metric metric = 0; metric < METRICS; metric++) {
        /* The shared costs are saved for the chart of cost against time. */
        bool is_drawn = state == STATE_SHARED && row->rounds == ROUNDS_ALONE && metric == COST &&
                        !row_is_baseline(row) && found.launch_count > 0;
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
    SCOPED(series) rates = {0};

    EACH(row, result->rows) {
        EACH(ticks, row->launches[CLOCK]) {
            if (ticks > 0)
                PUSH(rates, result->host.tsc_hz * CLOCK_CYCLES / ticks);
        }
    }
    if (rates.count > 1)
        result->host.core_hz = round(trimmed_centre(rates.items, rates.count).value / 1e6) * 1e6;
}

static void lead_with(struct row *row, enum core_state leading, double seconds)
{
    enum core_state end = is_sorted(row) ? STATES : STATE_ALL + 1;

    row->rounds = is_sorted(row) ? ROUNDS_SELDOM_ALONE : ROUNDS_UNSORTED;
    if (leading == STATE_ALONE)
        row->rounds = ROUNDS_ALONE;
    row->quoted.state = state_names[leading];
    for (enum core_state state = STATE_ALL; state < end; state++)
        summarise_state(row, state, seconds);
    EACH(counter, row->counters) {
        counter->per_exit = across_launches(&counter->launches[leading][FORM_LEVEL]);
        counter->change = across_launches(&counter->launches[leading][FORM_CHANGE]);
    }
}

void states_summarise(struct result *result)
{
    SCOPED(groups) tables = tables_of(result);
    double seconds = result->method.spent_seconds;

    EACH(table, tables) {
        enum core_state leading = state_of_table(table);
        EACH_OF(struct row, row, table) {
            bool is_short = is_too_short(row, leading, seconds);
            lead_with(row, leading, seconds);
            if (row->rounds == ROUNDS_SELDOM_ALONE)
                result_warn(result, SHARED_CORE_WARNING);
            if (is_barrier(row) && is_short && result->functional_only != FLAG_YES)
                result_warn(result,
                            "%s was timed for under %d s, so its interval is at least %d%%.",
                            row->key.mitigation, SECONDS_TO_SEE_LEVELS, BARRIER_LEVELS_PERCENT);
        }
    }
    describe_clock(result);
}

bool lacks_quiet(const struct result *result, double budget)
{
    EACH(row, result->rows) {
        size_t quiet = known_values(&row->states[STATE_ALONE].launches[CYCLES]);
        double seconds = result->method.spent_seconds;
        /* A barrier's quiet launches must also be spread over as long as the run was meant to be.
         */
        bool are_bunched = is_barrier(row) && budget >= SECONDS_TO_SEE_LEVELS &&
                           is_too_short(row, STATE_ALONE, seconds);
        if (has_rounds(row) && row->states[STATE_SHARED].rounds > 0 &&
            (quiet < ENOUGH_LAUNCHES || are_bunched))
            return true;
    }
    return false;
}
