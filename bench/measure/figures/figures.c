/* Estimates each row's figures from its launches, with the core alone and with it shared. */
#include "bench/measure/figures/figures.h"

#include "bench/result/kernel.h"
#include "lib/method/core.h"
#include "lib/method/estimate.h"

/*
 * In cycles. A short loop can repeat to the hundredth in every launch, and two copies of one
 * sequence still differ by a few hundredths. No number of launches shows that error.
 */
#define LEAST_COST_ERROR 0.05

struct centre launch_centre(const double *values, size_t count)
{
    SCOPED_POINTER(int64_t) scaled = allocate(2 * count, sizeof(*scaled));
    SCOPED_POINTER(double) sorted = duplicate(values, count * sizeof(*values));

    /* The values that are not trimmed fill the integers' range. */
    sort_values(sorted, count);
    double lowest = sorted[count / TRIMMED_ONE_IN];
    double highest = sorted[count - 1 - count / TRIMMED_ONE_IN];
    double step = highest > lowest ? (highest - lowest) / LARGEST_GAP : 1;
    for (size_t i = 0; i < count; i++)
        scaled[i] = llround((fmin(fmax(values[i], lowest), highest) - lowest) / step);

    struct integer_estimate estimate = integer_estimate(scaled, (uint32_t)count, scaled + count);
    return (struct centre){lowest + (double)estimate.value * step,
                           (double)estimate.variance * step * step, (double)estimate.freedom};
}

struct interval across_values(const struct series *a, const struct series *b, centre_of *centre)
{
    SCOPED(series) known = without_gaps(a, b);

    return known.count < 2 ? NO_FIGURE : centre_interval(centre(known.items, known.count));
}

struct interval across_launches(const struct series *launches)
{
    return across_values(launches, NULL, launch_centre);
}

/* For costs that we timed, which are never known exactly. */
static struct centre cost_centre(const double *values, size_t count)
{
    struct centre centre = launch_centre(values, count);

    centre.variance += LEAST_COST_ERROR * LEAST_COST_ERROR;
    return centre;
}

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
                                    .cost = across_values(&launches[COST], NULL, cost_centre),
                                    .cost_core = across_values(&costs, NULL, cost_centre),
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

static enum core_state state_of_table(const struct group *table)
{
    size_t alone = SIZE_MAX, shared = SIZE_MAX; /* the launches that every row has */

    EACH_OF(const struct row, row, table) {
        alone = LEAST(alone, known_values(&row->states[STATE_ALONE].launches[CYCLES]));
        shared = LEAST(shared, known_values(&row->states[STATE_SHARED].launches[CYCLES]));
    }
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
    if (state == row_leading_state(row)) {
        row->figures[CYCLES] = found.cycles;
        row->figures[COST] = found.cost;
        row->figures[COST_CORE] = found.cost_core;
        row->figures[ROUTE_COST] = found.route_cost;
        found.cycles = found.cost = found.cost_core = found.route_cost = NO_FIGURE;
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

/* Gives each state its figures, and moves the launches that a row leads with into the row. */
static void states_summarise(struct result *result)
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
        /* A barrier's quiet launches must also span the time that the run was meant to take. */
        bool are_bunched = is_barrier(row) && budget >= SECONDS_TO_SEE_LEVELS &&
                           is_too_short(row, STATE_ALONE, seconds);
        if (has_rounds(row) && row->states[STATE_SHARED].rounds > 0 &&
            (quiet < ENOUGH_LAUNCHES || are_bunched))
            return true;
    }
    return false;
}

struct interval break_even(struct interval cost, struct interval saving)
{
    if (!(saving.low > 0))
        return NO_FIGURE;
    return (struct interval){fmax(cost.value, 0) / saving.value, fmax(cost.low, 0) / saving.high,
                             fmax(cost.high, 0) / saving.low, NAN};
}

/* For fb-clear-dis, cheaper VERWs are the only evidence that KVM toggled the bit. */
static void weigh_toggle(struct row *row, bool keep_unverified)
{
    row->figures[BREAK_EVEN] = break_even(row->figures[COST], row->figures[VERW_SAVING]);
    if (row->figures[VERW_SAVING].low > 0)
        return;
    /* In the boot image we toggle the bit ourselves, and there is no option to ask again with. */
    if (keep_unverified || same_text(row->key.site, "host"))
        row->variant.unverified = true;
    else
        row_set_status(
            row, ROW_UNAVAILABLE,
            "hiding FB_CLEAR did not make the guest's VERW cheaper, so KVM did not toggle "
            "FB_CLEAR_DIS; --unverified times it anyway");
}

void summarise_series(struct row *row, const struct series *set, centre_of *centre)
{
    struct interval *figures = row->figures;
    for (enum metric metric = 0; metric < METRICS; metric++) {
        bool is_of_state =
            set == row->launches && row->rounds && (metric == CYCLES || metric == COST);
        if (!is_of_state && known_values(&set[metric]) >= 2)
            figures[metric] = across_values(&set[metric], NULL, centre);
    }
    figures[INDUCED] = across_values(&set[COST], &set[DIRECT], centre);
}

static void add_other_units(const struct result *result, struct row *row)
{
    struct interval *figures = row->figures;
    const struct row *none = result_sibling(result, row, "none");
    double baseline = figures[CYCLES].value - figures[COST].value;
    double nanoseconds = 1e9 / result->host.tsc_hz;

    if (row->rounds && none && !same_text(or_else(row->control, "none"), "none")) {
        figures[CONTROL_CYCLES] =
            across_values(&row->launches[CYCLES], &row->launches[COST], launch_centre);
        figures[CONTROL_COST] = interval_difference(figures[CONTROL_CYCLES], none->figures[CYCLES]);
    }
    /* A route's control includes its system call, which no real exit pays. */
    if (row->variant.route)
        baseline = none ? none->figures[CYCLES].value : NAN;
    figures[PERCENT] = interval_scaled(figures[COST], 100 / baseline);
    figures[CYCLES_NS] = interval_scaled(figures[CYCLES], nanoseconds);
    figures[COST_NS] = interval_scaled(figures[COST], nanoseconds);
}

/* Steps overlap in time, so what they cost together need not be the sum of what each adds. */
static void summarise_steps(struct row *row)
{
    struct series rest = without_gaps(&row->launches[COST], NULL);
    double value = row->figures[COST].value;

    EACH(step, row->steps) {
        step->cost = across_launches(&step->launches);
        value -= step->cost.value;
        rest = without_gaps(&rest, &step->launches);
    }
    if (row->steps.count)
        row->figures[REMAINDER] = centred_on(across_launches(&rest), value);
}

static void summarise_row(struct result *result, struct row *row, bool keep_unverified)
{
    summarise_series(row, row->launches, launch_centre);
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (!known_values(&row->launches[metric]) || metrics[metric].traits & METRIC_WORKING)
            row->launches[metric].count = 0;
    if (!row_has(row, CYCLES))
        row_set_status(
            row, ROW_FAILED,
            "too few undisturbed samples were left; measure for longer or on a quieter CPU");
    if (row_has(row, VERW_SAVING))
        weigh_toggle(row, keep_unverified || row->variant.unverified);
    if (row->status != ROW_OK)
        return;
    add_other_units(result, row);
    summarise_steps(row);
}

void estimate_rows(struct result *result, bool keep_unverified)
{
    mark_rows_with_kernel_barrier(result);
    states_summarise(result);
    EACH(row, result->rows) {
        if (row->status == ROW_OK)
            summarise_row(result, row, keep_unverified);
    }
}
