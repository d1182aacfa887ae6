/* How a subject moves each launch's blocks and counts into its rows. */
#include "tests/unit/unit.h"

#include "tests/support/levels.h"
#include "tests/support/made_up_session.h"

static struct subject *new_subject(void)
{
    static const struct request request;

    return subject_open(made_up_session(&request, 1),
                        (struct subject_spec){.exit = "x", .channels = 1});
}

static void collect_curve(struct subject *subject, struct after_barrier seen)
{
    for (size_t i = 0; i < CURVE_EXITS; i++)
        seen.excess[i] = 100 + (double)i;
    subject->launch_data->after[1] = seen;
    subject_collect(subject);
}

TEST(a_recovery_curve_is_kept_in_core_cycles_under_its_own_state)
{
    struct subject *subject = new_subject();
    const struct row *row = subject->rows[1];

    collect_curve(subject, (struct after_barrier){.runs = 5,
                                                  .plain = 1000,
                                                  .route_cost = 70,
                                                  .clock = CLOCK_CYCLES / 2.0,
                                                  .state = STATE_ALONE});
    collect_curve(subject, (struct after_barrier){
                               .runs = 7, .plain = 1500, .route_cost = 90, .state = STATE_SHARED});
    subject_collect(subject);
    assert_near(row->recovery.runs, 12);
    assert_int_equal(row->recovery.excess.count, CURVE_EXITS);
    assert_int_equal(subject->rows[0]->recovery.excess.count, 0);

    const struct excess *third = row->recovery.excess.items[2];
    assert_near(third->exits, 3);
    assert_int_equal(third->launches[STATE_ALL].count, 2);
    assert_int_equal(third->launches[STATE_ALONE].count, 1);
    assert_int_equal(third->launches[STATE_SHARED].count, 1);
    assert_near(third->launches[STATE_ALONE].items[0], 204);
    assert_near(third->launches[STATE_SHARED].items[0], 102);
    assert_near(row->recovery.plain[STATE_ALONE].items[0], 2000);
    assert_near(row->recovery.plain[STATE_SHARED].items[0], 1500);
    assert_near(row->states[STATE_ALONE].launches[ROUTE_COST].items[0], 70);
    end_session(subject->session);
}

TEST(stretches_stand_in_for_launches_and_rounds_add_up)
{
    struct subject *subject = new_subject();
    const struct state_figures *all = &subject->rows[1]->states[STATE_ALL];

    subject->stretches = 2;
    for (int i = 0; i < 8; i++)
        add_round(&subject->launch_data->ledger, 1000, i < 4 ? 1010 : 1030, STATE_ALL);
    subject_collect(subject);
    /* One round makes only one stretch. */
    add_round(&subject->launch_data->ledger, 1000, 1050, STATE_ALL);
    subject_collect(subject);
    assert_int_equal(all->launches[COST].count, 3);
    for (size_t i = 0; i < 3; i++) {
        assert_near(all->launches[COST].items[i], 10 + 20 * (double)i);
        assert_near(all->launches[CYCLES].items[i], 1010 + 20 * (double)i);
    }
    assert_near(all->rounds, 9);
    end_session(subject->session);
}

TEST(only_a_rows_own_timed_round_trips_join_its_distribution)
{
    const struct block_plan plans[] = {{.pair = 1, .treatment = 1},
                                       {.pair = 1, .treatment = 0},
                                       {.pair = 1, .treatment = 1, .warm_up = true},
                                       {.pair = 1, .treatment = 1, .direct = true}};
    struct subject *subject = new_subject();

    for (size_t launch = 0; launch < 2; launch++) {
        for (size_t i = 0; i < COUNT(plans); i++)
            subject_add(subject, &(struct block){.block_plan = plans[i], .samples = 3},
                        (uint32_t[]){100, 100, 100});
        subject_collect(subject);
    }
    subject_finish(subject);
    assert_near(subject->rows[1]->distribution.samples, 6);
    assert_false(subject->rows[0]->distribution.samples > 0);
    end_session(subject->session);
}

TEST(a_miscount_of_the_control_fails_the_row)
{
    for (int planned = 0; planned < 2; planned++) {
        struct subject *subject = new_subject();
        subject->expected.planned = planned;
        ledger_count(&subject->launch_data->ledger, 0, (struct counts){.user_exits = 9, .runs = 8});
        subject_collect(subject);
        assert_int_equal(subject->rows[1]->status, ROW_FAILED);
        assert_non_null(
            strstr(subject->rows[1]->reason,
                   planned ? "0 exits were planned" : "9 userspace exits and 8 mitigation runs"));
        end_session(subject->session);
    }
}

TEST(a_row_keeps_its_first_failure_unless_the_subject_cannot_run)
{
    struct subject *subject = new_subject();
    struct pair pairs[2];

    row_set_status(subject->rows[1], ROW_FAILED, "first");
    assert_true(subject_choose_pairs(subject, pairs));
    assert_true(pairs[0].treatment == 0 && pairs[1].treatment == NO_TREATMENT);
    subject_set_status(subject, ROW_FAILED, "second", false);
    assert_string_equal(subject->rows[0]->reason, "second");
    assert_string_equal(subject->rows[1]->reason, "first");
    assert_null(subject->rows[0]->requested_by_name);
    assert_false(subject_choose_pairs(subject, pairs));
    subject_set_status(subject, ROW_UNAVAILABLE, "third", true);
    assert_string_equal(subject->rows[1]->reason, "third");
    assert_string_equal(subject->rows[1]->requested_by_name, "x");
    end_session(subject->session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recovery_curve_is_kept_in_core_cycles_under_its_own_state),
        cmocka_unit_test(stretches_stand_in_for_launches_and_rounds_add_up),
        cmocka_unit_test(only_a_rows_own_timed_round_trips_join_its_distribution),
        cmocka_unit_test(a_miscount_of_the_control_fails_the_row),
        cmocka_unit_test(a_row_keeps_its_first_failure_unless_the_subject_cannot_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
