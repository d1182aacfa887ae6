/* The schedule and the ledger, on made-up blocks. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "tests/support/levels.h"

TEST(each_round_has_each_treatment_once_in_any_order)
{
    const bool in_play[] = {true, false, true, true};
    uint32_t seen[4][4] = {0};
    struct schedule schedule;
    schedule_open(&schedule, in_play, COUNT(in_play), SCHEDULE_DIRECT, 1);
    for (uint32_t round = 0; round < 60000; round++) {
        struct block_plan turns[3];
        for (size_t i = 0; i < COUNT(turns); i++) {
            turns[i] = schedule_next(&schedule);
            assert_int_equal(turns[i].warm_up, round == 0);
            assert_int_equal(turns[i].direct, round % 8 == 2);
            assert_int_equal(turns[i].last, i == 2);
            assert_int_equal(turns[i].may_stop, i == 2 && round >= 3);
        }
        assert_int_equal(
            BIT(turns[0].treatment) | BIT(turns[1].treatment) | BIT(turns[2].treatment), 0xd);
        seen[turns[0].treatment][turns[1].treatment]++;
    }
    for (size_t a = 0; a < 4; a++)
        for (size_t b = 0; b < 4; b++)
            if (a != b && in_play[a] && in_play[b])
                assert_in_range(seen[a][b], 9600, 10400);
}

TEST(a_figure_is_the_interquartile_mean_of_differences_within_rounds)
{
    const double costs[] = {10, 900, 20, 30, -700, 40, 50, 0};
    struct ledger *ledger = pair_ledger(16);
    for (size_t i = 0; i < COUNT(costs); i++)
        add_round(ledger, 1000 * (double)(i + 1), 1000 * (double)(i + 1) + costs[i], STATE_ALL);
    assert_near(trip_figure(ledger, 1, FORM_CHANGE, STATE_ALL), 25);
    assert_near(trip_figure(ledger, 0, FORM_LEVEL, STATE_ALL), 4500);
    ledger_clear(ledger);
    assert_true(isnan(trip_figure(ledger, 1, FORM_CHANGE, STATE_ALL)));
    free(ledger);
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
    free(ledger);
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
    free(ledger);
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
    free(ledger);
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
        cmocka_unit_test(each_round_has_each_treatment_once_in_any_order),
        cmocka_unit_test(a_figure_is_the_interquartile_mean_of_differences_within_rounds),
        cmocka_unit_test(warm_up_thin_and_unpaired_blocks_do_not_count),
        cmocka_unit_test(a_long_launch_stays_bounded_and_loses_no_round),
        cmocka_unit_test(a_round_is_alone_only_if_both_of_its_blocks_are),
        cmocka_unit_test(any_count_that_strays_from_the_plan_is_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
