/* A row's verdict allows for the other rows of its table. */
#include "tests/unit/unit.h"

#include <math.h>

#include "bench/measure/figures/figures.h"
#include "bench/qemu/records.h"
#include "lib/method/estimate.h"

#define FREEDOM estimate_freedom(ENOUGH_LAUNCHES)

/* Among so many rows, of one that loses that much of its rate, with an error of 2. */
static struct test test_among(size_t rows, double loss, double launches)
{
    struct result *result = result_new(&io_kind);

    for (size_t i = 0; i < rows; i++) {
        struct row *row = result_add_row(result);
        row->status = ROW_OK;
        row->key.workload = "disk";
        row->key.mitigation = textf("delay:%zu", i + 1);
        row->states[STATE_ALL].launch_count = launches;
        row->figures[RATE_CHANGE] = student_interval(-loss, 2, FREEDOM);
    }
    judge_rows(result);
    struct test test = result->rows.items[0]->test;
    result_drop_rows(result);
    return test;
}

TEST(a_lone_row_is_judged_by_its_own_interval)
{
    assert_int_equal(test_among(1, 7, ENOUGH_LAUNCHES).verdict, VERDICT_SLOWER);
    assert_int_equal(test_among(1, -7, ENOUGH_LAUNCHES).verdict, VERDICT_FASTER);
    assert_near(test_among(1, 7, ENOUGH_LAUNCHES).p, student_p(3.5, FREEDOM));
    assert_int_equal(test_among(1, 7, ENOUGH_LAUNCHES - 1).verdict, VERDICT_TOO_FEW);
}

TEST(forty_rows_share_the_chance_of_a_false_verdict)
{
    /* One run's error is that of the interval over the root of 2. */
    double reach = student_interval_at(0, sqrt(2), FREEDOM, 0.05 / 40).high;

    for (int sign = -1; sign <= 1; sign += 2) {
        struct test test = test_among(40, sign * 7, ENOUGH_LAUNCHES);
        assert_int_equal(test.verdict, VERDICT_INDISTINGUISHABLE);
        assert_near(test.p, 40 * student_p(7 / sqrt(2), FREEDOM));
        assert_near(test.detectable, reach * (1 + 0.84 / 1.959963985));
    }
    assert_int_equal(test_among(40, reach * 1.01, ENOUGH_LAUNCHES).verdict, VERDICT_SLOWER);
    assert_near(test_among(40, 1, ENOUGH_LAUNCHES).p, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_row_is_judged_by_its_own_interval),
        cmocka_unit_test(forty_rows_share_the_chance_of_a_false_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
