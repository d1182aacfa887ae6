/* The test that a change gets, and its interval, from runs of known errors. */
#include "tests/unit/unit.h"

#include <math.h>

#include "bench/compare/compare.h"
#include "bench/measure/figures/figures.h"
#include "lib/method/estimate.h"

/* Student's t at 95%, by degrees of freedom. */
static const double t_of[] = {
    [2] = 4.30265273, [4] = 2.776445105, [7] = 2.364624252, [8] = 2.306004135};

struct reading {
    double value, error;
};

#define MOST_RUNS 10
/* Those that are not given have a value of 0. */
#define RUNS(...) ((struct reading[MOST_RUNS]){__VA_ARGS__})

static struct pool pool_of(const struct result *result, const struct reading *readings)
{
    struct pool pool = {.row = result->rows.items[0]};

    for (const struct reading *one = readings; one < readings + MOST_RUNS && one->value > 0;
         one++) {
        struct run run = {.result = result,
                          .order = pool.runs.count,
                          .quoted.unit = UNIT_TSC,
                          .launch_count = ENOUGH_LAUNCHES};
        run.states[STATE_ALL].launch_count = ENOUGH_LAUNCHES;
        run.states[STATE_ALL].round_trip =
            student_interval(one->value, one->error, estimate_freedom(ENOUGH_LAUNCHES));
        PUSH(pool.runs, run);
    }
    return pool;
}

static struct change change_of(const struct reading *before, const struct reading *after,
                               int64_t batches)
{
    struct result *result = result_new(&measure_kind);
    struct change_row row = {0};

    result_add_row(result)->key.mitigation = "none";
    result->method.batches = batches;
    struct pool old = pool_of(result, before), new = pool_of(result, after);
    change_measure(&row, &old, &new, ONE_LOOK);
    result_drop_rows(result);
    return row.main;
}

static void assert_shift(struct change change, enum test_kind kind, double value, double reach)
{
    assert_int_equal(change.test_kind, kind);
    assert_near(change.shift.value, value);
    assert_near(change.shift.low, value - reach);
    assert_near(change.shift.high, value + reach);
}

TEST(a_short_history_is_known_by_the_mean_variance_of_its_runs)
{
    const struct reading *history = RUNS({199, 2}, {200, 4}, {201, 6}), *run = RUNS({230, 1});
    double variance = (4 + 16 + 36) / 3.0, reach = t_of[7] * sqrt(variance / 3 + variance);

    assert_shift(change_of(history, run, 0), TEST_PREDICTION, 30, reach);
    assert_near(change_of(history, run, 0).percent.value, 15);
    assert_shift(change_of(run, history, 0), TEST_PREDICTION, -30, reach);
    /* An interval across batches holds the errors of two runs. */
    assert_shift(change_of(history, run, 5), TEST_PREDICTION, 30, reach / sqrt(2));
    assert_shift(change_of(history, RUNS({230, 10}), 0), TEST_PREDICTION, 30,
                 t_of[7] * sqrt(variance / 3 + 100));
}

TEST(five_runs_are_known_by_their_own_spread)
{
    /* Their variance is 10. */
    const struct reading *history = RUNS({96, 9}, {98, 9}, {100, 9}, {102, 9}, {104, 9});

    assert_shift(change_of(history, RUNS({120, 1}), 0), TEST_PREDICTION, 20,
                 t_of[4] * sqrt(2 + 10));
    assert_shift(change_of(history, RUNS({120, 1}, {124, 1}), 0), TEST_PREDICTION, 22,
                 t_of[4] * sqrt(2 + 5));
}

TEST(a_history_of_ten_leaves_out_a_bad_night)
{
    /* The other nine have a variance of 7.5. */
    const struct reading *history = RUNS({96, 1}, {97, 1}, {98, 1}, {99, 1}, {100, 1}, {101, 1},
                                         {102, 1}, {103, 1}, {104, 1}, {150, 1});

    assert_shift(change_of(history, RUNS({120, 1}), 0), TEST_PREDICTION, 20,
                 t_of[8] * sqrt(7.5 / 9 + 7.5));
}

TEST(two_runs_a_side_are_compared_by_their_means)
{
    assert_shift(change_of(RUNS({99, 5}, {101, 5}), RUNS({109, 5}, {111, 5}), 0), TEST_WELCH, 10,
                 t_of[2] * sqrt(2));
}

TEST(values_that_never_vary_are_known_to_their_last_digit)
{
    assert_shift(change_of(RUNS({100, 0}), RUNS({103, 0}), 0), TEST_YUEN, 3, 1);
    assert_shift(change_of(RUNS({100, 0}), RUNS({103.2, 0}), 0), TEST_YUEN, 3.2, 0.1);
    assert_shift(change_of(RUNS({100.25, 0}), RUNS({103, 0}), 0), TEST_YUEN, 2.75, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_history_is_known_by_the_mean_variance_of_its_runs),
        cmocka_unit_test(five_runs_are_known_by_their_own_spread),
        cmocka_unit_test(a_history_of_ten_leaves_out_a_bad_night),
        cmocka_unit_test(two_runs_a_side_are_compared_by_their_means),
        cmocka_unit_test(values_that_never_vary_are_known_to_their_last_digit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
