/* Works out the figure to quote and its verdict, for new results and stored ones alike. */
#include "bench/measure/figures/quoted.h"

#include "bench/measure/figures/figures.h"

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

struct test test_of(struct interval slowdown, double level)
{
    /* A level below that of one interval is a correction for the number of tests. */
    struct test test = {.p = fmin(slowdown.p * INTERVAL_LEVEL / level, 1), .detectable = NAN};

    if (isnan(slowdown.low))
        return (struct test){VERDICT_TOO_FEW, NAN, NAN};
    if (isnan(slowdown.p))
        test.p = normal_p(slowdown);
    if (slowdown.low > 0 || slowdown.high < 0) {
        test.verdict = slowdown.value > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
        return test;
    }
    test.verdict = VERDICT_INDISTINGUISHABLE;
    test.detectable = detectable_difference(slowdown, level, level);
    return test;
}

/*
 * The chance of any false verdict in the row's table is at most 5%. An interval holds the errors
 * of two runs, and a verdict has to allow for only one, so a few rows need no wider one.
 */
static struct test test_row(const struct row *row, struct interval slowdown,
                            const struct groups *tables)
{
    const struct group *table = groups_find(tables, key_subject(&row->key));
    double rows = table ? (double)table->count : 1;
    double launches = row_figures_in(row, row_leading_state(row)).launch_count;

    if (!(launches >= ENOUGH_LAUNCHES) || isnan(slowdown.low))
        return test_of(NO_FIGURE, INTERVAL_LEVEL);
    struct centre repeat = centre_behind(slowdown, (size_t)launches);
    struct interval for_all = student_interval_at(repeat.value, sqrt(repeat.variance / 2),
                                                  repeat.freedom, INTERVAL_LEVEL / rows);
    struct interval wider = {slowdown.value, fmin(slowdown.low, for_all.low),
                             fmax(slowdown.high, for_all.high),
                             fmin(fmax(centre_interval(repeat).p, for_all.p * rows), 1)};
    return test_of(wider, INTERVAL_LEVEL);
}

static struct groups judged_by_subject(const struct result *result)
{
    struct groups tables = {0};

    EACH(row, result->rows) {
        if (row->status == ROW_OK && !row_is_baseline(row))
            groups_add(&tables, key_subject(&row->key), row);
    }
    return tables;
}

void judge_rows(struct result *result)
{
    SCOPED(groups) tables = judged_by_subject(result);

    quote_rows(result);
    EACH(row, result->rows) {
        /* A workload is shown by its rate, so that is what its verdict is of. */
        struct interval loss = interval_negated(row->figures[RATE_CHANGE]);
        struct interval cost = quotes_cost(row) ? row->figures[QUOTED] : NO_FIGURE;
        if (row->status != ROW_OK)
            continue;
        if (row_is_baseline(row))
            row->test.verdict = VERDICT_INDISTINGUISHABLE;
        else
            row->test = test_row(row, isfinite(loss.value) ? loss : cost, &tables);
    }
}

static struct interval cost_or_zero(const struct row *row)
{
    if (row_is_baseline(row))
        return (struct interval){0, 0, 0, NAN};
    return quotes_cost(row) ? row->figures[QUOTED] : NO_FIGURE;
}

int compare_with_baseline(struct result *result, const char *baseline)
{
    SCOPED(groups) tables = judged_by_subject(result);
    bool known = false;

    if (!result_is(result, KIND_IS_MEASURED))
        return REFUSE(
            "--baseline needs the launches of one measurement, which a result of kind '%s' does "
            "not hold; run its command again on the files that it was made from",
            result->kind->name);
    EACH(row, result->rows) {
        const struct row *other = result_sibling(result, row, baseline);
        known |= other != NULL;
        row->versus = (struct versus){NAN, NAN, NAN, {VERDICT_NONE, NAN, NAN}};
        if (!other || other == row || !same_state(row, other) ||
            !(quotes_cost(row) || quotes_cost(other)))
            continue;
        struct interval difference = interval_difference(cost_or_zero(row), cost_or_zero(other));
        if (isfinite(difference.value))
            row->versus = (struct versus){difference.value, difference.low, difference.high,
                                          test_row(row, difference, &tables)};
    }
    if (!known)
        return REFUSE(
            "the result has no mitigation '%s' to use as --baseline; name one of its rows",
            baseline);
    result->baseline = baseline;
    return STATUS_OK;
}
