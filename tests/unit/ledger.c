/* The schedule and the ledger, on made-up blocks. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "tests/support/levels.h"

TEST(a_placement_runs_one_pair_and_every_order_is_equally_likely)
{
    const struct pair pairs[] = {{0, 0, 0}, {NO_TREATMENT, 0, 0}, {2, 0, 0}, {3, 4, 0}};
    struct schedule schedule = {
        .pairs = pairs, .pair_count = 4, .rounds = 4, .has_direct = true, .random = 1};
    uint32_t first_pairs[4] = {0}, controls_first = 0;

    for (int pass = 0; pass < 30000; pass++) {
        uint64_t seen = 0;

        for (uint32_t place = 0; place < 3; place++) {
            uint32_t pair = 0;

            for (uint32_t round = 0; round < 4; round++) {
                struct block_plan first = schedule_next(&schedule);
                struct block_plan last = first.last ? first : schedule_next(&schedule);

                pair = round ? pair : first.pair;
                assert_true(first.pair == pair && last.pair == pair && last.last);
                assert_int_equal(BIT(first.treatment) | BIT(last.treatment),
                                 BIT(pairs[pair].treatment) | BIT(pairs[pair].control));
                assert_int_equal(first.moves, round == 0);
                assert_int_equal(last.warm_up, round == 0);
                assert_int_equal(last.direct, round == 2);
                assert_int_equal(last.may_stop, place == 2 && round == 3);
                controls_first += first.treatment == 4;
            }
            first_pairs[pair] += place == 0;
            seen |= BIT(pair);
        }
        assert_int_equal(seen, 0xd);
    }
    assert_in_range(controls_first, 59400, 60600);
    for (size_t pair = 0; pair < 4; pair++)
        assert_in_range(first_pairs[pair], pair == 1 ? 0 : 9600, pair == 1 ? 0 : 10400);
}

TEST(nothing_is_timed_within_a_washout)
{
    const struct pair pairs[] = {{0, 0, 0}, {1, 0, 3}, {2, 0, 0}};
    struct schedule schedule = {.pairs = pairs, .pair_count = 3, .rounds = 4, .random = 1};
    uint32_t since = 100, nearest = 100;

    for (int i = 0; i < 10000; i++) {
        struct block_plan plan = schedule_next(&schedule);

        since = plan.treatment == 1 ? 0 : since + 1;
        if (since && !plan.warm_up)
            nearest = LEAST(nearest, since);
    }
    assert_int_equal(nearest, 4);
}

TEST(a_figure_is_the_interquartile_mean_of_differences_within_rounds)
{
    const double costs[] = {10, 900, 20, 30, -700, 40, 50, 0};
    struct ledger *ledger = pair_ledger(16);
    for (size_t i = 0; i < COUNT(costs); i++)
        add_round(ledger, 1000 * (double)(i + 1), 1000 * (double)(i + 1) + costs[i], STATE_ALL);
    assert_near(trip_figure(ledger, 1, FORM_CHANGE, STATE_ALL), 25);
    assert_near(trip_figure(ledger, 1, FORM_LEVEL, STATE_ALL), 4347.5);
    ledger_clear(ledger);
    assert_true(isnan(trip_figure(ledger, 1, FORM_CHANGE, STATE_ALL)));
    release(ledger);
}

TEST(warm_up_thin_and_unpaired_blocks_do_not_count)
{
    struct ledger *ledger = pair_ledger(16);
    struct block control = made_up_block(0, 100, STATE_ALL), own = made_up_block(1, 999, STATE_ALL);
    own.block_plan.warm_up = true;
    ledger_add(ledger, &control);
    ledger_add(ledger, &own);
    own.block_plan.warm_up = false;
    own.samples = LEAST_SAMPLES - 1;
    ledger_add(ledger, &control);
    ledger_add(ledger, &own);
    /* The control of the round before must not stand in for a missing one. */
    own.samples = LEAST_SAMPLES;
    ledger_add(ledger, &own);
    assert_int_equal(ledger_rounds(ledger, 1, STATE_ALL), 0);
    add_round(ledger, 100, 107, STATE_ALL);
    assert_near(trip_figure(ledger, 1, FORM_CHANGE, STATE_ALL), 7);
    release(ledger);
}

TEST(a_long_launch_stays_bounded_and_loses_no_round)
{
    struct ledger *ledger = pair_ledger(64);
    for (int i = 0; i < 64 * 100; i++)
        add_round(ledger, 1024 + i % 64, 1024 + i % 64 + (i < 3200 ? 18 : 38), STATE_ALL);
    assert_int_equal(ledger_rounds(ledger, 1, STATE_ALL), 6400);
    for (uint32_t part = 0; part < 2; part++) {
        int64_t figure;
        struct ledger_query query = {1, CHANNEL_TRIP, FORM_CHANGE, STATE_ALL, part, 2};
        assert_true(ledger_figure(ledger, query, &figure));
        assert_int_equal(figure, part ? 3800 : 1800);
    }
    release(ledger);
}

TEST(a_round_is_alone_only_if_both_of_its_blocks_are)
{
    struct ledger *ledger = pair_ledger(64);
    for (int i = 0; i < LEAST_ROUNDS_OF_A_STATE; i++) {
        struct block mixed[] = {made_up_block(0, 100, STATE_ALONE),
                                made_up_block(1, 150, STATE_SHARED)};
        assert_true(isnan(trip_figure(ledger, 1, FORM_CHANGE, STATE_ALONE)));
        add_round(ledger, 100, 110, STATE_ALONE);
        ledger_add(ledger, &mixed[0]);
        ledger_add(ledger, &mixed[1]);
    }
    assert_near(trip_figure(ledger, 1, FORM_CHANGE, STATE_ALONE), 10);
    assert_near(trip_figure(ledger, 1, FORM_CHANGE, STATE_SHARED), 50);
    assert_near(trip_figure(ledger, 1, FORM_CHANGE, STATE_ALL), 30);
    release(ledger);
}

TEST(any_count_that_strays_from_the_plan_is_seen)
{
    const struct expectation ours = {true, true, true, false, 0}, foreign = {.slack = 2};
    const struct expectation cancelled = {true, true, true, true, 0};
    assert_true(counts_agree(&(struct counts){64, 64, 64, 64, 70, 0, 0, 0, 0, 0}, ours));
    assert_false(counts_agree(&(struct counts){64, 63, 64, 64, 70, 0, 0, 0, 0, 0}, ours));
    assert_false(counts_agree(&(struct counts){64, 64, 65, 64, 70, 0, 0, 0, 0, 0}, ours));
    assert_false(counts_agree(&(struct counts){64, 64, 64, 63, 70, 0, 0, 0, 0, 0}, ours));
    assert_false(counts_agree(&(struct counts){64, 64, 64, 64, 63, 0, 0, 0, 0, 0}, ours));
    assert_true(counts_agree(&(struct counts){64, 64, 64, 64, 0, 64, 0, 0, 0, 0}, cancelled));
    assert_false(counts_agree(&(struct counts){64, 64, 64, 64, 0, 63, 0, 0, 0, 0}, cancelled));
    assert_false(counts_agree(&(struct counts){64, 64, 64, 64, 64, 64, 0, 0, 0, 0}, cancelled));
    assert_true(counts_agree(&(struct counts){.user_exits = 9, .runs = 11}, foreign));
    assert_false(counts_agree(&(struct counts){.user_exits = 9, .runs = 12}, foreign));
    assert_false(counts_agree(&(struct counts){.user_exits = 9, .runs = 8}, foreign));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_placement_runs_one_pair_and_every_order_is_equally_likely),
        cmocka_unit_test(nothing_is_timed_within_a_washout),
        cmocka_unit_test(a_figure_is_the_interquartile_mean_of_differences_within_rounds),
        cmocka_unit_test(warm_up_thin_and_unpaired_blocks_do_not_count),
        cmocka_unit_test(a_long_launch_stays_bounded_and_loses_no_round),
        cmocka_unit_test(a_round_is_alone_only_if_both_of_its_blocks_are),
        cmocka_unit_test(any_count_that_strays_from_the_plan_is_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
