/* Decides when --precision has been reached, and reports whether it was. */

#include "bench/measure/figures/figures.h"
#include "lib/method/estimate.h"

enum { FIRST_LOOK = 20 };
/* Each plan aims a little beyond the target, and never at more than so many times the launches. */
#define MARGIN 1.2
#define MOST_GROWTH 3.0
/* A cost near 0 has no useful percentage, so a percentage never asks for less than this. */
#define LEAST_CYCLES 1.0

/* The baseline has no cost, so its round trip is the figure only where it stands alone. */
static bool decides(const struct result *result, const struct row *row)
{
    EACH(other, result->rows) {
        if (row_is_baseline(row) && other->status == ROW_OK && !row_is_baseline(other))
            return false;
    }
    return row->status == ROW_OK;
}

/* The half-width over what is allowed. */
static double excess(struct interval figure, double target, bool is_percent)
{
    double allowed = is_percent ? fmax(fabs(figure.value) * target / 100, LEAST_CYCLES) : target;
    return isnan(figure.high) ? INFINITY : (figure.high - figure.value) / allowed;
}

/* The half-width that batches give on average, where launches do not depend on each other. */
static double expected_reach(const struct series *launches)
{
    SCOPED(series) known = without_gaps(launches, NULL);

    if (known.count < 2)
        return INFINITY;
    return student_interval(0, sqrt(2 * trimmed_centre(known.items, known.count).variance),
                            BATCHES - 1)
        .high;
}

bool precision_reached(struct precision_rule *rule, const struct result *result)
{
    size_t launches = SIZE_MAX;
    double worst = 0, expected = 0;
    EACH(row, result->rows) {
        if (!decides(result, row))
            continue;
        enum metric metric = row_is_baseline(row) ? CYCLES : COST;
        /* Where the core has been busy, it is the quiet launches that are wanted. */
        bool wants_quiet = row->states[STATE_ALONE].rounds + row->states[STATE_SHARED].rounds > 0;
        enum core_state state = wants_quiet ? STATE_ALONE : STATE_ALL;
        const struct series *set = row->states[state].launches;
        struct state_figures now = state_figures_of(row, state, result->method.spent_seconds);
        struct interval figure = metric == COST ? now.cost_core : now.cycles_core;
        struct interval route = now.route_cost;
        if (isnan(figure.value))
            figure = metric == COST ? now.cost : now.cycles;
        if (isfinite(route.value))
            figure =
                interval_difference(figure, interval_scaled(route, figure.value / now.cost.value));
        /* Six batches can be narrow by luck, and to stop for that would spoil the interval. */
        struct interval usual = figure;
        double to_unit = now.cycles_core.value > 0 ? now.cycles_core.value / now.cycles.value : 1;
        usual.high = usual.value + to_unit * expected_reach(&set[metric]);
        expected = fmax(expected, excess(usual, rule->target, rule->is_percent));
        launches = LEAST(launches, (size_t)now.launch_count);
        worst = fmax(worst, excess(figure, rule->target, rule->is_percent));
    }
    rule->next_look = MOST(rule->next_look, FIRST_LOOK);
    double needed = (double)launches * expected * expected * MARGIN;
    rule->progress = (double)launches / fmax(needed, (double)rule->next_look);
    if (launches < rule->next_look)
        return false;
    if (worst <= 1 && needed <= (double)launches)
        return true;
    rule->next_look =
        (size_t)fmin(fmax(needed, (double)launches * MARGIN), (double)launches * MOST_GROWTH);
    return false;
}

void precision_report(struct result *result, double target, bool is_percent)
{
    result->method.precision = target;
    result->method.precision_unit = is_percent ? "percent" : "cycles";
    result->method.precision_met = FLAG_YES;
    EACH(row, result->rows) {
        if (!decides(result, row))
            continue;
        struct interval figure = row->figures[QUOTED];
        if (excess(figure, target, is_percent) <= 1)
            continue;
        result->method.precision_met = FLAG_NO;
        result_warn(result,
                    "The precision was not reached: %s on %s is at +-%.1f cycles. Allow more "
                    "--time, or ask for less; no interval is narrower than 0.3%%.",
                    row->key.mitigation, key_subject(&row->key), figure.high - figure.value);
    }
}
