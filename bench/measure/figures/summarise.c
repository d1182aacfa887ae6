/* Works out each row's figures and verdict. Every interval here is taken across launches. */
#include "bench/measure/figures/figures.h"

#include "bench/result/kernel.h"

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
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (known_values(&set[metric]) >= 2)
            figures[metric] = across_values(&set[metric], NULL, centre);
    figures[INDUCED] = across_values(&set[COST], &set[DIRECT], centre);
}

static void drop_working_series(struct row *row)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (!known_values(&row->launches[metric]) || metrics[metric].traits & METRIC_WORKING)
            row->launches[metric].count = 0;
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
        struct series less = without_gaps(&rest, &step->launches);
        step->cost = across_launches(&step->launches);
        value -= step->cost.value;
        free(rest.items);
        rest = less;
    }
    if (row->steps.count)
        row->figures[REMAINDER] = centred_on(across_launches(&rest), value);
    free(rest.items);
}

static void summarise_row(struct result *result, struct row *row, bool keep_unverified)
{
    const struct state_figures *leading = &row->states[row_leading_state(row)];

    summarise_series(row, row->launches, launch_centre);
    drop_working_series(row);
    if (row->rounds) {
        row->figures[CYCLES] = leading->cycles;
        row->figures[COST] = leading->cost;
        row->figures[COST_CORE] = leading->cost_core;
    }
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
    if (!row->recovery.excess.count)
        return;
    recovery_summarise(row);
    if (row->recovery.settled == SETTLING_NEVER)
        result_warn(result,
                    "Exits stay slow for long after %s, so its cost is at least that shown. "
                    "Compare two boots for the whole.",
                    row->key.mitigation);
}

void summarise(struct result *result, bool keep_unverified)
{
    mark_rows_with_kernel_barrier(result);
    states_summarise(result);
    EACH(row, result->rows) {
        if (row->status == ROW_OK)
            summarise_row(result, row, keep_unverified);
    }
}

/*
 * The chance of any false verdict among so many rows is at most 5%. An interval holds the errors
 * of two runs, and a verdict has to allow for only one, so a few rows need no wider one.
 */
static struct test test_row(const struct row *row, struct interval slowdown, size_t rows)
{
    double launches = row_figures_in(row, row_leading_state(row)).launch_count;

    if (!(launches >= ENOUGH_LAUNCHES) || isnan(slowdown.low))
        return test_of(NO_FIGURE, INTERVAL_LEVEL);
    struct centre repeat = centre_behind(slowdown, (size_t)launches);
    struct interval for_all = student_interval_at(repeat.value, sqrt(repeat.variance / 2),
                                                  repeat.freedom, INTERVAL_LEVEL / (double)rows);
    struct interval wider = {slowdown.value, fmin(slowdown.low, for_all.low),
                             fmax(slowdown.high, for_all.high),
                             fmin(fmax(centre_interval(repeat).p, for_all.p * (double)rows), 1)};
    return test_of(wider, INTERVAL_LEVEL);
}

/* The rows that get a verdict in the same table as this one. */
static size_t rows_beside(const struct groups *tables, const struct row *row)
{
    const struct group *table = groups_find(tables, key_subject(&row->key));

    return table ? table->count : 1;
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
            row->test =
                test_row(row, isfinite(loss.value) ? loss : cost, rows_beside(&tables, row));
    }
}

static void summarise_runs(struct row *row)
{
    enum metric metric = row->runs[RATE].count ? RATE : CYCLES;
    if (!row->runs[metric].count)
        return;
    row->spread.results = (double)row->runs[metric].count;
    row->figures[metric] = lone_value(row->runs[metric].items[0]);
    summarise_series(row, row->runs, trimmed_centre);
}

void summarise_loaded(struct result *result)
{
    if (!result->document && result->source) {
        EACH(row, result->rows) {
            summarise_runs(row);
        }
    } else if (!result->document) {
        summarise(result, false);
        judge_rows(result);
    }
    if (result_is(result, KIND_IS_MEASURED))
        mark_rows_with_kernel_barrier(result);
    quote_rows(result);
    /* Even a record with only the fixed fields must say so in every format. */
    if (same_text(result->host.backend, "emulated") && result->functional_only == FLAG_UNKNOWN)
        result_mark_functional(result, "the CPU is emulated");
}

static struct interval cost_or_zero(const struct row *row)
{
    if (row_is_baseline(row))
        return (struct interval){0, 0, 0, NAN};
    return quotes_cost(row) ? row->figures[QUOTED] : NO_FIGURE;
}

int compare_with_baseline(struct result *result, const char *baseline, struct error *error)
{
    SCOPED(groups) tables = judged_by_subject(result);
    bool known = false;

    if (!result_is(result, KIND_IS_MEASURED))
        return FAIL(error, STATUS_USAGE,
                    "--baseline needs the launches of one measurement, which a result of kind '%s' "
                    "does not hold; run its command again on the files that it was made from",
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
                                          test_row(row, difference, rows_beside(&tables, row))};
    }
    if (!known)
        return FAIL(error, STATUS_USAGE,
                    "the result has no mitigation '%s' to use as --baseline; name one of its rows",
                    baseline);
    result->baseline = baseline;
    return STATUS_OK;
}
