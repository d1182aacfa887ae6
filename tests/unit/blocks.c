/* Blocks, histograms and placement. */
#include "tests/unit/unit.h"

#include <math.h>

#include "bench/stats/histogram.h"

#include "lib/method/arena.h"
#include "lib/method/block.h"
#include "lib/method/random.h"

TEST(warm_up_interruptions_and_migrations_are_dropped)
{
    struct stamp stamps[BLOCK_EXITS] = {0};
    uint32_t samples[BLOCK_EXITS];
    for (uint32_t i = 0; i < BLOCK_EXITS; i++)
        stamps[i] = (struct stamp){
            .at = UINT32_MAX - 1000 + 100 * i, .done = UINT32_MAX - 993 + 100 * i, .cpu = i >= 20};
    stamps[10].interrupted = 1;
    assert_int_equal(block_samples(stamps, false, samples), 26);
    for (size_t i = 0; i < 26; i++)
        assert_int_equal(samples[i], 100);
    assert_int_equal(block_samples(stamps, true, samples), 26);
    assert_int_equal(samples[25], 7);
}

TEST(level_ignores_outliers_and_sees_through_a_coarse_tsc)
{
    assert_int_equal(block_level((uint32_t[]){900000, 10, 200, 300, 400, 500, 100, 80000}, 8, 1),
                     35000);
    /* A true 62 on a TSC that steps by 20 reads 60 nine times in ten. */
    assert_int_equal(
        block_level((uint32_t[]){60, 60, 60, 80, 60, 60, 60, 60, 60, 60, 9000}, 11, 20), 6200);
}

TEST(histogram_buckets_hold_their_values)
{
    static struct histogram histogram;
    for (uint64_t value = 0; value <= UINT32_MAX; value += 1 + value / 37) {
        size_t bucket = histogram_bucket((uint32_t)value);
        assert_in_range(value, histogram_edge(bucket), histogram_edge(bucket + 1) - 1);
    }
    assert_int_equal(histogram_bucket(UINT32_MAX), HISTOGRAM_BUCKETS - 1);
    for (uint32_t value = 1; value <= 100000; value++)
        histogram_add(&histogram, &value, 1);
    assert_in_range(histogram_quantile(&histogram, 0.5), 49990, 50010);
    assert_in_range(histogram_quantile(&histogram, 0.99), 98990, 99010);
}

TEST(every_order_is_equally_likely)
{
    uint64_t random = 1;
    uint32_t order[3], seen[3][3] = {0};
    for (int i = 0; i < 60000; i++) {
        random_order(&random, order, 3);
        seen[order[0]][order[1]]++;
    }
    for (size_t i = 0; i < 9; i++)
        assert_in_range(seen[i / 3][i % 3], i % 4 ? 9600 : 0, i % 4 ? 10400 : 0);
}

TEST(placement_varies_and_keeps_alignment)
{
    static _Alignas(4096) uint8_t arena[ARENA_SIZE];
    static const uint8_t body[CODE_SIZE_LIMIT] = {1, 2, 3, 4};
    struct code codes[17] = {{body, 4, 2, 256}};
    uint32_t entries[17], previous = 0, moves = 0;
    uint64_t random = 5;
    for (int launch = 0; launch < 20; launch++) {
        int32_t jump;
        assert_true(arena_fill(arena, codes, 1, &random, entries));
        memcpy(&jump, arena + entries[0] + 8, 4);
        uint32_t target = entries[0] + 12 + (uint32_t)jump;
        assert_int_equal(target % 256, 2);
        assert_int_equal(arena[target], 3);
        moves += target != previous;
        previous = target;
    }
    assert_true(moves >= 18);
    for (size_t i = 0; i < COUNT(codes); i++)
        codes[i] = (struct code){body, sizeof(body), 0, 64};
    assert_false(arena_fill(arena, codes, COUNT(codes), &random, entries));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(warm_up_interruptions_and_migrations_are_dropped),
        cmocka_unit_test(level_ignores_outliers_and_sees_through_a_coarse_tsc),

        cmocka_unit_test(histogram_buckets_hold_their_values),
        cmocka_unit_test(every_order_is_equally_likely),
        cmocka_unit_test(placement_varies_and_keeps_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
