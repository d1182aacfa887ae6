/* Tests one row's change between two sides, by the test that their numbers of runs allow. */
#include "bench/compare/compare.h"
#include "bench/measure/figures/figures.h"

/* The rank test is used only where it could reach well below the level of a verdict. */
#define RANK_TEST_REACH 0.25
/* From so many runs on, their own spread says how far one more may lie. */
enum { LEAST_HISTORY = 5 };
#define OUTLIER_DEVIATIONS 5
#define FINEST_DIGIT 0.001

/* One side's evidence. */
struct side_values {
    struct series *values;  /* one for each boot, or else for each run */
    struct centre of_a_run; /* by its launches; its variance is NAN if it has too few */
};

/* With several runs, the mean of their variances. */
static struct centre centre_of_a_run(const struct pool *pool, struct figure_choice choice)
{
    struct centre mean = {0};
    double count = 0;

    EACH(run, pool->runs) {
        struct interval figure = run_figure(&run, choice);
        double launches = run.states[choice.state].launch_count;
        if (isnan(figure.value))
            continue;
        if (!(run.launch_count >= ENOUGH_LAUNCHES && launches >= 2 && launches <= run.launch_count))
            return (struct centre){NAN, NAN, NAN};
        struct centre own = centre_behind(figure, (size_t)launches);
        /* An interval across batches is that of a repeat, which has the error of two runs. */
        if (run.result->method.batches > 0)
            own.variance /= 2;
        count++;
        mean = (struct centre){own.value, mean.variance + (own.variance - mean.variance) / count,
                               own.freedom};
    }
    return mean;
}

static double median_of(struct series *values)
{
    sort_values(values->items, values->count);
    return quantile(values->items, values->count, 0.5);
}

/* One bad night must not widen every later interval. */
static struct centre mean_without_outliers(const struct series *values)
{
    double median;
    double limit = OUTLIER_DEVIATIONS * robust_deviation(values->items, values->count, &median);
    bool keeps_all = values->count < 2 * (size_t)LEAST_HISTORY || !(limit > 0);
    SCOPED(series) kept = {0};

    EACH(value, *values) {
        if (keeps_all || fabs(value - median) <= limit)
            PUSH(kept, value);
    }
    return mean_centre(kept.items, kept.count);
}

/* The error with which a history predicts the mean of a few more runs. Gives both centres too. */
static struct centre predict(const struct side_values *history, const struct side_values *few,
                             double *usual, double *own)
{
    struct centre mean = mean_without_outliers(history->values);
    double runs = mean.freedom + 1, variance = mean.variance * runs, freedom = mean.freedom;

    /* A short history's spread says little, so its launches stand in for the runs that it lacks. */
    if (runs < LEAST_HISTORY && isfinite(history->of_a_run.variance)) {
        variance = fmax(variance, history->of_a_run.variance);
        freedom += LEAST_HISTORY;
    }
    *usual = mean.value;
    *own = mean_of(few->values->items, few->values->count);
    /* A run that was noisier than the history is known no better than its launches say. */
    double own_variance = fmax(variance, few->of_a_run.variance) / (double)few->values->count;
    return (struct centre){0, variance / runs + own_variance, freedom};
}

static void test_samples(struct change *change, const struct side_values *old,
                         const struct side_values *new, bool needs_means, double level)
{
    struct series *a = old->values, *b = new->values;
    size_t fewer = LEAST(a->count, b->count), more = MOST(a->count, b->count);
    bool can_rank = rank_smallest_p(a->count, b->count) < RANK_TEST_REACH * level;

    change->old = median_of(a);
    change->new = median_of(b);
    change->shift = lone_value(change->new - change->old);
    if (!fewer)
        return;
    if (more == 1 && isfinite(old->of_a_run.variance + new->of_a_run.variance)) {
        change->test_kind = TEST_YUEN;
        change->shift = difference_interval(old->of_a_run, new->of_a_run, level);
    } else if (more > 1 && (fewer == 1 || (fewer == 2 && more >= LEAST_HISTORY))) {
        struct centre error = a->count == more ? predict(old, new, &change->old, &change->new)
                                               : predict(new, old, &change->new, &change->old);
        change->test_kind = TEST_PREDICTION;
        change->shift = student_interval_at(change->new - change->old, sqrt(error.variance),
                                            error.freedom, level);
    } else if (more > 1 && (needs_means || !can_rank)) {
        struct centre before = mean_centre(a->items, a->count),
                      after = mean_centre(b->items, b->count);
        change->test_kind = TEST_WELCH;
        change->old = before.value;
        change->new = after.value;
        change->shift = difference_interval(before, after, level);
    } else if (more > 1) {
        change->test_kind = TEST_RANKS;
        change->shift = rank_interval(a->items, a->count, b->items, b->count, level);
    }
}

/*
 * Sides that took turns share each round's noise, so they are compared in pairs. It is their means
 * that are compared, because a stall is time that was spent.
 */
static void test_rounds(struct change *change, const struct pool *old, const struct pool *new,
                        struct figure_choice choice, double level)
{
    SCOPED(series) before = {0}, after = {0};
    const struct run *partner = new->runs.items, *last = partner + new->runs.count - 1;

    /* A turn may lack the row, so a run's place does not tell its round. */
    EACH(run, old->runs) {
        while (partner < last && partner->order < run.order)
            partner++;
        double own = run_figure(&run, choice).value;
        double other = run_figure(partner, choice).value;
        if (partner->order != run.order || isnan(own + other))
            continue;
        PUSH(before, own);
        PUSH(after, other);
    }
    if (before.count < 2)
        return;
    change->test_kind = TEST_PAIRED;
    change->old = mean_centre(before.items, before.count).value;
    change->new = mean_centre(after.items, after.count).value;
    change->shift = interval_scaled(ratio_interval(before.items, after.items, before.count, level),
                                    change->old);
    change->has_uncertain_base = isnan(change->shift.high);
    if (change->has_uncertain_base)
        change->shift = paired_interval(before.items, after.items, before.count, level);
    /* Such an interval would only seem to rule something out. */
    bool is_weak = before.count < LEAST_HISTORY || change->has_uncertain_base;
    if (is_weak && change->shift.low <= 0 && change->shift.high >= 0)
        change->shift = lone_value(change->shift.value);
}

/* A turn or a boot may run a command many times. */
static int64_t runs_of(const struct pool *pool, const struct readings *readings)
{
    double runs = 0;

    if (!pool->row->variant.command_digest)
        return (int64_t)readings->values.count;
    EACH(run, pool->runs) {
        runs += run.iterations;
    }
    return as_count(runs);
}

/* Values that never vary are still known only to their last digit. */
static struct interval widened_to_last_digit(const struct change *change)
{
    struct interval shift = change->shift;
    double digit = 1;

    while (digit > FINEST_DIGIT &&
           fabs(remainder(change->old, digit)) + fabs(remainder(change->new, digit)) > digit / 100)
        digit /= 10;
    return shift.low == shift.high
               ? (struct interval){shift.value, shift.value - digit, shift.value + digit, shift.p}
               : shift;
}

static double value_of(const struct run *run, const void *choice)
{
    return run_figure(run, *(const struct figure_choice *)choice).value;
}

static void test_change(struct change_row *row, struct change *change, const struct pool *old,
                        const struct pool *new, struct figure_choice choice,
                        struct test_terms terms)
{
    SCOPED(readings) a = pool_readings(old, choice.metric, value_of, &choice);
    SCOPED(readings) b = pool_readings(new, choice.metric, value_of, &choice);
    size_t fewer = LEAST(a.by_boot.count, b.by_boot.count),
           more = MOST(a.by_boot.count, b.by_boot.count);
    bool by_boot = fewer >= 2 || more >= LEAST_HISTORY;
    struct side_values before = {by_boot ? &a.by_boot : &a.values, centre_of_a_run(old, choice)};
    struct side_values after = {by_boot ? &b.by_boot : &b.values, centre_of_a_run(new, choice)};
    double level = INTERVAL_LEVEL / (double)terms.tests;

    if (change == &row->main) {
        row->old_runs = runs_of(old, &a);
        row->new_runs = runs_of(new, &b);
        row->old_boots = (int64_t)a.by_boot.count;
        row->new_boots = (int64_t)b.by_boot.count;
    }
    if (terms.in_rounds)
        test_rounds(change, old, new, choice, level);
    if (!change->test_kind)
        test_samples(change, &before, &after, row->command_digest != NULL, level);
    bool sides_are_unlike = change == &row->main ? row->has_route_call : row->bases_differ;
    if (terms.gives_no_verdict || sides_are_unlike) {
        change->test_kind = TEST_NONE;
        change->shift = lone_value(change->shift.value);
    }

    change->level = level;
    change->shift = widened_to_last_digit(change);
    struct interval shift = change->shift;
    if (isfinite(shift.value) || row->states_differ)
        change->test = test_of(choice.metric == RATE ? interval_negated(shift) : shift, level);
    if (change->old > 0)
        change->percent = interval_scaled(shift, 100 / change->old);
    if (change->has_uncertain_base)
        change->percent = lone_value(change->percent.value);
    if (choice.unit != UNIT_CORE)
        return;
    change->old_core = change->old;
    change->new_core = change->new;
    change->shift_core = shift;
}

static bool has_effect(const struct pool *pool, enum effect_verdict effect)
{
    EACH(run, pool->runs) {
        if (run.effect == effect)
            return true;
    }
    return false;
}

static bool effect_is_in_doubt(const struct pool *old, const struct pool *new)
{
    bool code_differs = !same_text(old->row->code.sha256, new->row->code.sha256);

    if (has_effect(old, EFFECT_SHOWN))
        return !has_effect(new, EFFECT_SHOWN);
    return code_differs && has_effect(new, EFFECT_ABSENT) && !has_effect(old, EFFECT_ABSENT);
}

static void note_differences(struct change_row *row, const struct pool *old, const struct pool *new,
                             struct figure_choice choice, double least_share)
{
    const struct run *before = old->runs.items, *after = new->runs.items;
    bool lacks_plain = before->has_route_call || after->has_route_call;

    row->states_differ = choice.share < least_share;
    if (choice.share == 0)
        PUSH(row->differences, "the core was alone on one side and shared on the other");
    else if (choice.share < 1)
        PUSH(row->differences,
             textf("without the runs in which the core was not %s", state_names[choice.state]));
    if (row->state && choice.state == STATE_SHARED)
        PUSH(row->differences, "with the core shared, since it was not alone in every run");
    if (row->state && choice.state == STATE_ALL)
        PUSH(row->differences, "over all rounds, since not every run has the core alone");
    if (choice.unit == UNIT_NS && before->quoted.unit != UNIT_NS)
        PUSH(row->differences, "the TSC rates differ, so it is judged on time");
    row->has_route_call = choice.metric == CYCLES && lacks_plain &&
                          !same_text(old->row->variant.route, new->row->variant.route);
    if (row->has_route_call)
        PUSH(row->differences,
             "the round trip includes a route's system call, so it has no verdict");
    row->lost_effect = has_effect(old, EFFECT_SHOWN) && has_effect(new, EFFECT_ABSENT);
    if (row->lost_effect)
        PUSH(row->differences, "effect: shown -> absent");
    row->effect_is_in_doubt = effect_is_in_doubt(old, new);
    row->basis = after->quoted.basis;
    row->bases_differ = before->quoted.basis != after->quoted.basis;
    if (row->bases_differ)
        PUSH(row->differences, textf("basis: %s -> %s", basis_names[before->quoted.basis],
                                     basis_names[after->quoted.basis]));
}

size_t change_tests(const struct row *row)
{
    return row_main_metric(row) == CYCLES && !row_is_baseline(row) ? 2 : 1;
}

void change_measure(struct change_row *row, const struct pool *old, const struct pool *new,
                    struct test_terms terms)
{
    struct figure_choice choice =
        figure_choose(old, new, row_main_metric(old->row), terms.least_share);

    row->metric = metrics[choice.unit == UNIT_NS ? CYCLES_NS : choice.metric].name;
    row->unit = choice.unit_name;
    row->tsc_hz = old->runs.items[0].result->host.tsc_hz;
    row->unit_hz = choice.unit ? unit_hz(&old->runs.items[0].result->host, choice.unit) : NAN;
    row->per_user_exit = flag_of(choice.metric == CYCLES && row_is_per_user_exit(old->row));
    row->state = choice.metric == CYCLES ? choice.state_name : NULL;
    note_differences(row, old, new, choice, terms.least_share);
    test_change(row, &row->main, old, new, choice, terms);
    choice.metric = COST;
    if (change_tests(old->row) > 1)
        test_change(row, &row->cost, old, new, choice, terms);
}
