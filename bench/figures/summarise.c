/* Works out each row's figures and verdict. Every interval here is taken across launches. */
#include "bench/figures/summarise.h"

#include <math.h>
#include <stdlib.h>

#include "bench/figures/states.h"
#include "bench/result/kernel.h"

/* Stricter than the interval: at 5%, one run in twenty would call two equal things different. */
#define VERDICT_LEVEL 0.01
#define DRIFT_LIMIT 0.10
#define CARRY_OVER_LIMIT 0.05

static void put_to_test(struct family *family, struct test *test, struct interval difference,
                        size_t launches)
{
    test->verdict = VERDICT_TOO_FEW;
    if (launches >= ENOUGH_LAUNCHES)
        family_add(family, test, difference);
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

static bool has_drifted(const struct row *row)
{
    SCOPED struct series levels = without_gaps(&row->launches[CYCLES], NULL);
    sort_values(levels.items, levels.count);
    double low = quantile(levels.items, levels.count, 0.1);
    double high = quantile(levels.items, levels.count, 0.9);
    double median = quantile(levels.items, levels.count, 0.5);
    return high - low > DRIFT_LIMIT * median;
}

void summarise_series(struct row *row, const struct series *set, centre_of *centre)
{
    struct interval *figures = row->figures;
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (known_values(&set[metric]) >= 2)
            figures[metric] = across_values(&set[metric], NULL, centre);
    /* Trimmed means do not add up exactly, and the two parts must. */
    figures[INDUCED] = centred_on(across_values(&set[COST], &set[DIRECT], centre),
                                  figures[COST].value - figures[DIRECT].value);
}

static void drop_working_series(struct row *row)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (!known_values(&row->launches[metric]) || metrics[metric].traits & METRIC_WORKING)
            row->launches[metric].count = 0;
}

/* Each row's round trip is the baseline's plus the differences, which are known far better. */
static void make_columns_add_up(struct row *row, const struct row *none)
{
    struct interval *figures = row->figures;
    if (row->state == ROW_STATELESS || !none || none == row || row_has(row, RATE))
        return;
    double control = none->figures[CYCLES].value;
    if (row_has(row, CONTROL_COST)) {
        control += figures[CONTROL_COST].value;
        figures[CONTROL_CYCLES] = centred_on(figures[CYCLES], control);
    } else if (!same_text(or_else(row->control, "none"), "none")) {
        return;
    }
    if (isfinite(control + figures[COST].value))
        figures[CYCLES] = centred_on(figures[CYCLES], control + figures[COST].value);
    row->states[row_leading_state(row)].cycles = figures[CYCLES];
}

static void add_other_units(const struct result *result, struct row *row)
{
    struct interval *figures = row->figures;
    const struct row *none = result_sibling(result, row, "none");
    make_columns_add_up(row, none);
    double baseline = figures[CYCLES].value - figures[COST].value;
    double nanoseconds = 1e9 / result->host.tsc_hz;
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
        step->cost = across_launches(&step->launches, NULL);
        value -= step->cost.value;
        free(rest.items);
        rest = less;
    }
    if (row->steps.count)
        row->figures[REMAINDER] = centred_on(across_launches(&rest, NULL), value);
    free(rest.items);
}

/* A log gets the very figures that the image showed on its screen. */
static struct centre image_centre(const double *values, size_t count)
{
    SCOPED LIST(int64_t) hundredths = {0};

    for (size_t i = 0; i < count; i++)
        PUSH(hundredths,
             llround(fmin(fmax(values[i], -(double)UINT32_MAX), UINT32_MAX) * HUNDREDTHS));
    struct whole_centre centre = whole_centre(hundredths.items, (uint32_t)count);
    return (struct centre){(double)centre.value / HUNDREDTHS,
                           (double)centre.variance / HUNDREDTHS / HUNDREDTHS,
                           (double)centre.freedom};
}

static void summarise_row(struct result *result, struct row *row, struct family *family,
                          bool keep_unverified)
{
    size_t launches;
    drop_working_series(row);
    summarise_series(row, row->launches,
                     result->kind == KIND_STANDALONE ? image_centre : serial_centre);
    if (row->state != ROW_STATELESS) {
        const struct state_figures *leading = &row->states[row_leading_state(row)];
        row->figures[CYCLES] = leading->cycles;
        row->figures[COST] = leading->cost;
        row->figures[COST_CORE] = leading->cost_core;
    }
    /* The figures say all that these would. */
    row->launches[CONTROL_COST].count = 0;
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
    if (!row_is_baseline(row)) {
        struct interval evidence = cost_evidence(row, &launches);
        put_to_test(family, &row->test, evidence, row_has(row, COST) ? launches : 0);
        find_split(row);
        return;
    }
    row->test.verdict = VERDICT_INDISTINGUISHABLE;
    if (has_drifted(row))
        PUSH(result->drifted, key_subject(&row->key));
}

void summarise(struct result *result, bool keep_unverified)
{
    struct family family = {0};
    states_summarise(result);
    EACH(row, result->rows) {
        if (row->status == ROW_OK)
            summarise_row(result, row, &family, keep_unverified);
    }
    family_judge(&family, VERDICT_LEVEL);
    mark_rows_with_kernel_barrier(result);
    if (result->drifted.count)
        result_warn(result,
                    "The baseline drifted by more than %.0f%% between launches. Costs are "
                    "differences within a round, and bear this far better than the round trips do.",
                    DRIFT_LIMIT * 100);
}

void judge_carry_over(struct result *result, const struct row *before, const struct row *after)
{
    /* A change in the core's state must not pass for one that the barrier made. */
    if (before->status != ROW_OK || before->state != after->state || before->state == ROW_SHARED)
        return;
    struct carry_over levels = {before->figures[CYCLES], after->figures[CYCLES]};
    struct interval change = difference_interval(
        centre_behind(levels.before, known_values(&before->launches[CYCLES])),
        centre_behind(levels.after, known_values(&after->launches[CYCLES])), INTERVAL_LEVEL);
    result->carry_over = levels;
    if (change.p < VERDICT_LEVEL && change.value > CARRY_OVER_LIMIT * levels.before.value)
        result_warn(
            result,
            "A plain exit took %.0f cycles before the first barrier and %.0f after the last. "
            "A slowdown that outlasts a block is in no row's cost; if it recurs, compare "
            "separate boots.",
            levels.before.value, levels.after.value);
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
    }
    if (result_is(result, KIND_IS_MEASURED))
        mark_rows_with_kernel_barrier(result);
    /* Even a record with only the fixed fields must say so in every format. */
    if (same_text(result->host.backend, "emulated") && result->functional_only == FLAG_UNKNOWN)
        result_mark_functional(result, "the CPU is emulated");
}

int compare_with_baseline(struct result *result, const char *baseline, struct error *error)
{
    struct family family = {0};
    bool known = false;
    if (!result_is(result, KIND_IS_MEASURED))
        return FAIL(error, STATUS_USAGE,
                    "--baseline needs the launches of one measurement, which a result of kind '%s' "
                    "does not hold; run its command again on the files that it was made from",
                    kind_names[result->kind]);
    EACH(row, result->rows) {
        const struct row *other = result_sibling(result, row, baseline);
        known |= other != NULL;
        row->versus = (struct versus){NAN, NAN, NAN, {VERDICT_NONE, NAN, NAN}};
        if (!other || other == row)
            continue;
        SCOPED struct series gaps = without_gaps(&row->launches[COST], &other->launches[COST]);
        struct interval difference = costs_across_launches(&gaps, NULL);
        if (isnan(difference.value))
            continue;
        row->versus.value = difference.value;
        row->versus.low = difference.low;
        row->versus.high = difference.high;
        /* Few quiet launches give a wide interval, and still a sound test. */
        size_t launches = (size_t)fmax((double)gaps.count, row->states[STATE_ALL].launch_count);
        put_to_test(&family, &row->versus.test, difference, launches);
    }
    family_judge(&family, VERDICT_LEVEL);
    if (!known)
        return FAIL(error, STATUS_USAGE,
                    "the result has no mitigation '%s' to use as --baseline; name one of its rows",
                    baseline);
    result->baseline = baseline;
    return STATUS_OK;
}
