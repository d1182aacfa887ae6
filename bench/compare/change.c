/* Tests one row's change between two sides, by the test that their numbers of runs allow. */
#include <math.h>

#include "bench/compare/compare.h"
#include "bench/compare/figure.h"
#include "bench/figures/summarise.h"

/* The rank test is used only where it could reach well below the level of a verdict. */
#define RANK_TEST_REACH 0.25
/* From so many runs on, their own spread says how far one more may lie. */
enum { LEAST_HISTORY = 5 };
/* What launches cannot show of how far a figure moves between runs (docs/comparing.md). */
#define BETWEEN_RUNS 0.0075
#define MOST_FREEDOM_GAIN 10
#define OUTLIER_DEVIATIONS 5

/* One side's evidence. */
struct sample {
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
        double scale = choice.in_time ? 1e9 / run.result->host.tsc_hz : 1;
        double measured =
            fmax(own.variance,
                 scale * scale * (choice.metric == COST ? run.cost_variance : run.cycles_variance));
        own.variance = measured + (run.state ? pow(BETWEEN_RUNS * own.value, 2) : 0);
        /* Satterthwaite's rule, for a sum of which one part is taken as known. */
        own.freedom *= measured > 0 ? fmin(pow(own.variance / measured, 2), MOST_FREEDOM_GAIN) : 1;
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
    double median,
        limit = OUTLIER_DEVIATIONS * robust_deviation(values->items, values->count, &median);
    SCOPED struct series kept = {0};

    EACH(value, *values) {
        if (values->count < 2 * (size_t)LEAST_HISTORY || !(limit > 0) ||
            fabs(value - median) <= limit)
            PUSH(kept, value);
    }
    return mean_centre(kept.items, kept.count);
}

/* Whether a few runs lie outside the prediction interval of a history. Gives both centres. */
static struct centre predict(const struct sample *history, const struct sample *few, double *usual,
                             double *own)
{
    struct centre mean = mean_without_outliers(history->values);
    double runs = mean.freedom + 1, variance = mean.variance * runs, freedom = mean.freedom;

    /* A short history's spread says little, so its launches stand in for the runs that it lacks. */
    if (runs < LEAST_HISTORY && isfinite(history->of_a_run.variance)) {
        variance = fmax(variance, history->of_a_run.variance);
        freedom += LEAST_HISTORY;
    }
    *usual = mean.value;
    *own = trimmed_mean(few->values->items, few->values->count, 0);
    /* A run that was noisier than the history is known no better than its launches say. */
    double own_variance = fmax(variance, few->of_a_run.variance) / (double)few->values->count;
    return (struct centre){0, variance / runs + own_variance, freedom};
}

static void test_samples(struct change *change, const struct sample *old, const struct sample *new,
                         double level)
{
    struct series *a = old->values, *b = new->values;
    size_t fewer = LEAST(a->count, b->count), more = MOST(a->count, b->count);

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
    } else if (more > 1 && rank_smallest_p(a->count, b->count) >= RANK_TEST_REACH * level) {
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

/* The verdict and the difference that would have been found both follow from the interval. */
static void give_verdict(struct change *change, bool higher_is_better, double level)
{
    struct interval shift = change->shift;

    change->test.verdict = isnan(shift.value) ? VERDICT_NONE : VERDICT_TOO_FEW;
    if (!change->test_kind)
        return;
    change->test.p = fmin(shift.p * INTERVAL_LEVEL / level, 1);
    if (shift.low > 0 || shift.high < 0) {
        change->test.verdict =
            (shift.value > 0) == higher_is_better ? VERDICT_FASTER : VERDICT_SLOWER;
        return;
    }
    change->test.verdict = VERDICT_INDISTINGUISHABLE;
    change->test.detectable = detectable_difference(shift, level, level);
}

/* Results give TSC cycles, so what was judged in core cycles is given at the old side's clock. */
static void convert_from_core(struct change *change, const struct pool *old,
                              struct figure_choice choice)
{
    SCOPED struct series cycle_lengths = {0};

    EACH(run, old->runs) {
        const struct host_record *host = &run.result->host;
        if (host->core_hz > 0)
            PUSH(cycle_lengths, (choice.in_time ? 1e9 : host->tsc_hz) / host->core_hz);
    }
    double length = cycle_lengths.count ? median_of(&cycle_lengths) : 1;
    change->old_core = change->old;
    change->new_core = change->new;
    change->shift_core = change->shift;
    change->old *= length;
    change->new *= length;
    change->shift = interval_scaled(change->shift, length);
}

static void test_change(struct change_row *row, struct change *change, const struct pool *old,
                        const struct pool *new, struct figure_choice choice, double level)
{
    SCOPED_READINGS struct readings a = figure_readings(old, choice),
                                    b = figure_readings(new, choice);
    size_t fewer = LEAST(a.by_boot.count, b.by_boot.count),
           more = MOST(a.by_boot.count, b.by_boot.count);
    bool by_boot = fewer >= 2 || more >= LEAST_HISTORY;

    if (change == &row->main) {
        row->old_runs = (double)a.values.count;
        row->new_runs = (double)b.values.count;
        row->old_boots = (double)a.by_boot.count;
        row->new_boots = (double)b.by_boot.count;
    }
    test_samples(
        change, &(struct sample){by_boot ? &a.by_boot : &a.values, centre_of_a_run(old, choice)},
        &(struct sample){by_boot ? &b.by_boot : &b.values, centre_of_a_run(new, choice)}, level);
    if (choice.in_core)
        convert_from_core(change, old, choice);
    if (change == &row->main && row->has_route_call) {
        change->test_kind = TEST_NONE;
        change->shift = lone_value(change->shift.value);
    }
    give_verdict(change, choice.metric == RATE, level);
    if (change->old > 0)
        change->percent = interval_scaled(change->shift, 100 / change->old);
}

static void explain_route(struct change_row *row, const struct pool *old, const struct pool *new)
{
    const char *old_route = old->row->variant.route, *new_route = new->row->variant.route;
    bool left_in = (old_route && !run_has_plain(old->runs.items)) ||
                   (new_route && !run_has_plain(new->runs.items));
    if (!old_route && !new_route)
        return;
    if (!left_in) {
        remark(&row->note, "the round trip leaves out the route's system call");
        return;
    }
    row->has_route_call = !same_text(old_route, new_route);
    if (row->has_route_call)
        PUSH(row->differences,
             "the round trip includes a route's system call, so it has no verdict");
}

size_t change_tests(const struct row *row)
{
    return row_main_metric(row) == CYCLES && !row_is_baseline(row) ? 2 : 1;
}

void change_measure(struct change_row *row, const struct pool *old, const struct pool *new,
                    size_t tests)
{
    struct figure_choice choice = figure_choose(old, new, row_main_metric(old->row));
    bool in_cycles = choice.metric == CYCLES;
    double level = INTERVAL_LEVEL / (double)tests;

    row->metric = metrics[choice.in_time ? CYCLES_NS : choice.metric].name;
    row->unit = choice.in_time ? "ns" : old->row->unit;
    row->tsc_hz = old->runs.items[0].result->host.tsc_hz;
    row->per_user_exit = flag_of(in_cycles && row_is_per_user_exit(old->row));
    row->state = in_cycles ? figure_state_name(old, new, choice.state) : NULL;
    if (row->state && choice.state == STATE_SHARED)
        PUSH(row->differences, "with the core shared, since it was not alone in every run");
    if (row->state && choice.state == STATE_ALL)
        PUSH(row->differences, "over all rounds, since not every run has the core alone");
    if (choice.in_time && !choice.in_core)
        PUSH(row->differences, "the TSC rates differ, so it is judged on time");
    if (in_cycles)
        explain_route(row, old, new);
    test_change(row, &row->main, old, new, choice, level);
    if (change_tests(old->row) > 1)
        test_change(row, &row->cost, old, new, figure_choose(old, new, COST), level);
}
