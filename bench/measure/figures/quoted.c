/* Works out the figure to quote, for new results and stored ones alike. */
#include "bench/measure/figures/quoted.h"

const struct row *quoted_row(const struct result *result, const char *exit, const char *mitigation)
{
    EACH(row, result->rows) {
        if (row->quoted.unit && same_text(row->key.exit, exit) &&
            same_text(row->key.mitigation, mitigation))
            return row;
    }
    return NULL;
}

const struct row *real_exit_of(const struct result *result)
{
    return quoted_row(result, "outl", "none");
}

/* For a figure that was kept only in TSC cycles. */
static struct interval in_quoted_unit(const struct result *result, const struct row *row,
                                      struct interval figure)
{
    if (row->quoted.unit == UNIT_TSC)
        return figure;
    return interval_scaled(figure, result->host.core_hz / result->host.tsc_hz);
}

static struct interval measured_cost(const struct result *result, const struct row *row,
                                     enum core_state state)
{
    struct state_figures figures = row_figures_in(row, state);
    struct interval cost = row->quoted.unit == UNIT_CORE ? figures.cost_core : figures.cost;

    if (isnan(cost.value))
        cost = in_quoted_unit(result, row, figures.cost);
    /* The kernel's barrier is no system call, so it does not pay for a cold one. */
    if (isfinite(figures.route_cost.value))
        cost = interval_difference(cost, in_quoted_unit(result, row, figures.route_cost));
    return cost;
}

struct interval round_trip_in(const struct result *result, const struct row *row,
                              enum core_state state)
{
    const struct row *none = row->variant.route && quotes_cost(row) ? row->plain : NULL;
    struct state_figures figures = row_figures_in(row, state);

    /* No real exit makes a route's system call. */
    if (none)
        return interval_sum(round_trip_in(result, none, state), measured_cost(result, row, state));
    if (row->quoted.unit == UNIT_CORE && isfinite(figures.cycles_core.value))
        return figures.cycles_core;
    return in_quoted_unit(result, row, figures.cycles);
}

struct interval quoted_in(const struct result *result, const struct row *row, enum core_state state)
{
    if (!quotes_cost(row))
        return round_trip_in(result, row, state);
    if (row->quoted.basis == BASIS_ESTIMATE)
        return in_quoted_unit(result, row, row->figures[NO_BARRIER_ESTIMATE]);
    if (row->quoted.basis == BASIS_AT_LEAST)
        return in_quoted_unit(result, row, row->figures[NO_BARRIER_AT_LEAST]);
    return measured_cost(result, row, state);
}

static enum basis basis_of(const struct row *row)
{
    double least = row->figures[NO_BARRIER_AT_LEAST].value;

    if (!row->on_top_of)
        return BASIS_MEASURED;
    /* Release 2 could save an estimate that lies below its own lower bound. */
    if (row_has(row, NO_BARRIER_ESTIMATE) && !(row->figures[NO_BARRIER_ESTIMATE].value < least))
        return BASIS_ESTIMATE;
    return isfinite(least) ? BASIS_AT_LEAST : BASIS_MEASURED;
}

/* The exit that the row's cost is a share of. */
static double plain_exit(const struct result *result, const struct row *row)
{
    bool has_like_plain = row->plain && same_state(row, row->plain);

    if (row->quoted.basis > BASIS_MEASURED)
        return has_like_plain && same_text(row->key.exit, "outl")
                   ? result->plain_without_barrier.value
                   : NAN;
    if (has_like_plain)
        return row->plain->figures[QUOTED].value;
    if (row->variant.route)
        return NAN;
    return round_trip_in(result, row, row_leading_state(row)).value - row->figures[QUOTED].value;
}

static void link_plain_rows(struct result *result)
{
    SCOPED(groups) by_exit = {0};

    EACH(row, result->rows) {
        groups_add(&by_exit,
                   textf("%s\n%s\n%.0f", key_subject(&row->key), or_else(row->key.site, ""),
                         row->spread.group),
                   row);
    }
    EACH(rows, by_exit) {
        const struct row *plain = NULL;
        EACH_OF(struct row, row, rows) {
            if (!plain && row_is_baseline(row) && row->quoted.unit)
                plain = row;
        }
        EACH_OF(struct row, row, rows) {
            row->plain = plain;
        }
    }
}

void quote_rows(struct result *result)
{
    bool has_clock = result->host.core_hz > 0 && result->host.tsc_hz > 0;
    enum unit unit = has_clock ? UNIT_CORE : UNIT_TSC;
    SCOPED(rows) unquoted = {0};

    EACH(row, result->rows) {
        bool has_figure = row_has(row, CYCLES) || row_has(row, COST);
        if (row->status != ROW_OK || row->quoted.unit || !has_figure)
            continue;
        row->quoted =
            (struct quoted_marks){unit, state_names[row_leading_state(row)], basis_of(row)};
        PUSH(unquoted, row);
    }
    link_plain_rows(result);
    EACH(row, unquoted) {
        row->figures[QUOTED] = quoted_in(result, row, row_leading_state(row));
        row->figures[QUOTED_NS] =
            interval_scaled(row->figures[QUOTED], 1e9 / unit_hz(&result->host, unit));
    }
    EACH(row, result->rows) {
        row->has_wrong_share = row->quoted.basis > BASIS_MEASURED &&
                               !result_is(result, KIND_IS_POOLED) &&
                               isnan(result->plain_without_barrier.value);
        if (row->quoted.unit && quotes_cost(row) && !row_has(row, QUOTED_PERCENT))
            row->figures[QUOTED_PERCENT] =
                interval_scaled(row->figures[QUOTED], 100 / plain_exit(result, row));
    }
}
