/* One row's change between two sides, tested at the highest level that both have repeats of. */
#include <math.h>

#include "bench/analysis/compare.h"
#include "bench/analysis/summarise.h"

/* The rank test is used only where it could reach well below the level of a verdict. */
#define RANK_TEST_REACH (0.05 / 4)

/* How a run's figure is read, the same on both sides. */
struct figure_choice {
    enum metric metric;
    enum core_state state;
    bool in_time;       /* nanoseconds, because the TSC rates differ */
    bool without_route; /* the plain round trip plus the cost, which has no system call in it */
};

static double scale_of(const struct run *run, struct figure_choice choice)
{
    return choice.in_time ? 1e9 / run->result->host.tsc_hz : 1;
}

/* Whether the round trip has a route's system call, and there is a plain one to go by instead. */
static bool has_plain(const struct run *run)
{
    return isfinite(fmax(run->states[STATE_ALL].plain, run->states[STATE_ALONE].plain));
}

static double value_of(const struct run *run, const void *argument)
{
    const struct figure_choice *choice = argument;
    const struct run_state *in = &run->states[choice->state];
    double value = choice->metric == COST ? in->cost.value : in->cycles.value;

    if (choice->metric == RATE)
        value = run->values[RATE];
    if (choice->without_route && has_plain(run))
        value = in->plain + in->cost.value;
    return value * scale_of(run, *choice);
}

static struct series launches_of(const struct run *run, struct figure_choice choice)
{
    const struct row *none = choice.without_route && has_plain(run)
                                 ? result_sibling(run->result, run->row, "none")
                                 : NULL;
    const struct series *base = none ? &none->launches[CYCLES] : NULL;
    struct series values = {0};
    EACH(value, run->row->launches[none ? COST : choice.metric]) {
        if (base)
            value += value_at < base->count ? base->items[value_at] : NAN;
        if (isfinite(value))
            PUSH(values, value * scale_of(run, choice));
    }
    return values;
}

static double median_of(struct series *values)
{
    sort_values(values->items, values->count);
    return quantile(values->items, values->count, 0.5);
}

static void test_centres(struct change *change, struct centre old, struct centre new,
                         enum test_kind kind)
{
    change->old = old.value;
    change->new = new.value;
    change->shift = difference_interval(old, new);
    change->test_kind = kind;
}

static void test_runs(struct change *change, struct series *old, struct series *new, size_t among)
{
    change->old = median_of(old);
    change->new = median_of(new);
    change->shift = lone_value(change->new - change->old);
    if (old->count < 2 || new->count < 2)
        return;
    if (rank_smallest_p(old->count, new->count) * (double)among >= RANK_TEST_REACH) {
        test_centres(change, mean_centre(old->items, old->count),
                     mean_centre(new->items, new->count), TEST_WELCH);
        return;
    }
    change->shift = rank_interval(old->items, old->count, new->items, new->count);
    change->test_kind = TEST_RANKS;
}

/* As the result's own row was made. False if it has too few launches for a verdict. */
static bool centre_of_launches(const struct run *run, struct figure_choice choice, double shown,
                               struct centre *centre)
{
    const struct row *row = run->row;
    double launches =
        fmax(row->states[STATE_ALL].launch_count, (double)row->launches[CYCLES].count);
    if (row_leads_with(row, choice.state)) {
        SCOPED struct series values = launches_of(run, choice);
        if (values.count >= 2)
            *centre = cost_centre(values.items, values.count);
        if (row->state != ROW_STATELESS)
            centre->value = shown;
        return values.count >= (row->state == ROW_ALONE ? 2 : ENOUGH_LAUNCHES) &&
               launches >= ENOUGH_LAUNCHES;
    }
    struct interval figure = row_figure_in(row, choice.metric, choice.state);
    double count = row->states[choice.state].launch_count;
    if (!(count >= 2 && count <= launches && isfinite(figure.high)))
        return false;
    *centre = centre_behind(interval_scaled(figure, scale_of(run, choice)), (size_t)count);
    centre->value = shown;
    return launches >= ENOUGH_LAUNCHES;
}

static void test_launches(struct change *change, const struct run *old, const struct run *new,
                          struct figure_choice choice)
{
    struct centre a, b;
    if (centre_of_launches(old, choice, change->old, &a) &&
        centre_of_launches(new, choice, change->new, &b))
        test_centres(change, a, b, TEST_YUEN);
}

static bool all_have(const struct pool *old, const struct pool *new, enum core_state state)
{
    const struct pool *sides[] = {old, new};
    for (size_t i = 0; i < COUNT(sides); i++) {
        EACH(run, sides[i]->runs) {
            bool has = state == STATE_ALONE ? run.state == ROW_ALONE
                                            : run.states[state].launch_count >= ENOUGH_LAUNCHES;
            if (!has)
                return false;
        }
    }
    return true;
}

/* Like with like: a result that knows no states has only all its rounds. */
static enum core_state choose_state(struct change_row *row, const struct pool *old,
                                    const struct pool *new)
{
    bool neither_knows = row_leads_with(old->row, STATE_ALL) && row_leads_with(new->row, STATE_ALL);
    if (all_have(old, new, STATE_ALONE)) {
        row->state = "alone";
        return STATE_ALONE;
    }
    if (all_have(old, new, STATE_SHARED)) {
        row->state = "shared";
        PUSH(row->differences, "with the core shared, since it was not alone in every run");
        return STATE_SHARED;
    }
    if (!neither_knows) {
        row->state = "all";
        PUSH(row->differences, "over all rounds, since not every run has the core alone");
    }
    return STATE_ALL;
}

static void test_change(struct change_row *row, struct change *change, const struct pool *old,
                        const struct pool *new, struct figure_choice choice, size_t among)
{
    SCOPED_READINGS struct readings a = pool_readings(old, choice.metric, value_of, &choice);
    SCOPED_READINGS struct readings b = pool_readings(new, choice.metric, value_of, &choice);
    if (change == &row->main) {
        row->old_runs = (double)a.values.count;
        row->new_runs = (double)b.values.count;
        row->old_boots = (double)a.by_boot.count;
        row->new_boots = (double)b.by_boot.count;
    }
    if (LEAST(a.by_boot.count, b.by_boot.count) >= 2)
        test_runs(change, &a.by_boot, &b.by_boot, among);
    else
        test_runs(change, &a.values, &b.values, among);
    if (a.values.count == 1 && b.values.count == 1)
        test_launches(change, old->runs.items, new->runs.items, choice);
    change->test.verdict = isnan(change->shift.value) ? VERDICT_NONE : VERDICT_TOO_FEW;
    if (change->old > 0)
        change->percent = interval_scaled(change->shift, 100 / change->old);
}

static bool rates_differ(const struct pool *old, const struct pool *new)
{
    const struct pool *sides[] = {old, new};
    double lowest = INFINITY, highest = 0;
    for (size_t i = 0; i < COUNT(sides); i++) {
        EACH(run, sides[i]->runs) {
            if (!(run.result->host.tsc_hz > 0))
                return false;
            lowest = fmin(lowest, run.result->host.tsc_hz);
            highest = fmax(highest, run.result->host.tsc_hz);
        }
    }
    return tsc_rates_differ(lowest, highest);
}

static void explain_route(struct change_row *row, const struct run *old, const struct run *new)
{
    const char *old_route = old->row->variant.route, *new_route = new->row->variant.route;
    bool left_in = (old_route && !has_plain(old)) || (new_route && !has_plain(new));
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

void change_measure(struct change_row *row, const struct pool *old, const struct pool *new,
                    size_t among)
{
    const struct run *first = old->runs.items;
    struct figure_choice choice = {.metric = row_main_metric(first->row)};
    bool in_cycles = choice.metric == CYCLES;
    choice.in_time = in_cycles && rates_differ(old, new);
    choice.without_route = in_cycles;
    choice.state = in_cycles ? choose_state(row, old, new) : STATE_ALL;
    row->metric = metrics[choice.in_time ? CYCLES_NS : choice.metric].name;
    row->unit = choice.in_time ? "ns" : first->row->unit;
    row->tsc_hz = first->result->host.tsc_hz;
    row->per_user_exit = flag_of(in_cycles && row_is_per_user_exit(first->row));
    if (choice.in_time)
        PUSH(row->differences, "the TSC rates differ, so it is judged on time");
    if (in_cycles)
        explain_route(row, first, new->runs.items);
    test_change(row, &row->main, old, new, choice, among);
    if (row->has_route_call) {
        row->main.test_kind = TEST_NONE;
        row->main.test.verdict = VERDICT_TOO_FEW;
    }
    if (!in_cycles || row_is_baseline(first->row))
        return;
    choice.metric = COST;
    choice.without_route = false;
    test_change(row, &row->cost, old, new, choice, among);
}
