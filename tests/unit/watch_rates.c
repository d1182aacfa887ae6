/* From a VM's counts to its rates. */
#include "tests/unit/unit.h"

#include <math.h>

#include "bench/explain/watch/tally.h"

#define T_OF_2 4.30265273 /* Student's t at 95%, with two degrees of freedom */

static struct watch_body body;

static const struct vm_row *row_of(struct watched *vm)
{
    body.rows.count = 0;
    watch_describe(&(struct watch){.vms = {.items = &vm, .count = 1}}, &body);
    assert_int_equal(body.rows.count, 1);
    return body.rows.items[0];
}

/* From a count of 0, in steps of two seconds. */
static struct watched counted(const uint64_t *counts, size_t steps)
{
    struct watched vm = {.name = "vm"};

    watched_count(&vm, 0, 10);
    for (size_t i = 0; i < steps; i++)
        watched_count(&vm, counts[i], 12 + 2 * (double)i);
    return vm;
}

TEST(the_interval_follows_from_the_swings_of_the_rate)
{
    /* 90, 100 and 110 a second: a deviation of 10. */
    struct watched vm = counted((uint64_t[]){180, 380, 600}, 3);
    const struct vm_row *row = row_of(&vm);

    assert_int_equal(row->status, ROW_OK);
    assert_near(row->user_exits_per_second.value, 100);
    assert_near(row->user_exits_per_second.low, 100 - T_OF_2 * 10 / sqrt(3));
    assert_near(row->user_exits_per_second.high, 100 + T_OF_2 * 10 / sqrt(3));
    assert_near(row->peak, 110);
    assert_near(row->user_exits, 600);
    assert_near(row->seconds, 6);
    assert_true(row->pid == NO_COUNT && row->vcpus == NO_COUNT && !row->note);
}

TEST(one_step_has_no_interval_and_none_reaches_below_zero)
{
    struct watched vm = counted((uint64_t[]){100}, 1);

    assert_near(row_of(&vm)->user_exits_per_second.value, 50);
    assert_true(isnan(row_of(&vm)->user_exits_per_second.high));
    /* 50 and 10 a second: an error of 20, and t is 12.706. */
    vm = counted((uint64_t[]){100, 120}, 2);
    assert_near(row_of(&vm)->user_exits_per_second.low, 0);
    assert_near(row_of(&vm)->user_exits_per_second.high, 30 + 12.70620474 * 20);
}

TEST(reasons_share_the_rate_and_other_counters_have_their_own_time)
{
    struct watched vm = counted((uint64_t[]){200, 400}, 2);

    /* The exits of its last moments add to the total, and not to the rate. */
    watched_end(&vm, 500, 15);
    vm.reasons[2] = 400;
    vm.reasons[6] = 100;
    vm.sides[COUNT_EXITS] = (struct side_count){.events = 900, .seconds = 3};
    vm.sides[COUNT_RELOADS] = (struct side_count){.events = 50, .seconds = 2};
    const struct vm_row *row = row_of(&vm);
    assert_int_equal(row->reasons.count, 2);
    assert_near(row->seconds, 4);
    assert_near(row->reasons.items[0]->user_exits, 400);
    assert_near(row->reasons.items[0]->per_second, 80);
    assert_near(row->reasons.items[1]->per_second, 20);
    assert_near(row->exits_per_second, 300);
    assert_near(row->reloads_per_second, 25);
    assert_string_equal(row->note, "it ended during the watch");
}

TEST(a_last_count_that_is_unknown_adds_no_time_and_no_reset)
{
    struct watched vm = counted((uint64_t[]){0, 0}, 2);

    watched_end(&vm, 0, 30);
    assert_near(row_of(&vm)->seconds, 4);
    vm = counted((uint64_t[]){200, 400}, 2);
    watched_end(&vm, 1000, 15);
    assert_near(row_of(&vm)->user_exits_per_second.value, 100);
}

TEST(a_vm_that_was_seen_once_has_no_rate)
{
    struct watched vm = counted(NULL, 0);

    assert_int_equal(row_of(&vm)->status, ROW_UNAVAILABLE);
    assert_true(isnan(row_of(&vm)->user_exits_per_second.value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_follows_from_the_swings_of_the_rate),
        cmocka_unit_test(a_last_count_that_is_unknown_adds_no_time_and_no_reset),
        cmocka_unit_test(one_step_has_no_interval_and_none_reaches_below_zero),
        cmocka_unit_test(reasons_share_the_rate_and_other_counters_have_their_own_time),
        cmocka_unit_test(a_vm_that_was_seen_once_has_no_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
