/* Regions, indexes and the error message. */
#include "tests/unit/unit.h"

#include <malloc.h>

#include "lib/base/base.h"

enum { LARGE = 1 << 20, NAMES = 20000 };

static size_t allocations_in(const struct region *region)
{
    size_t count = 0;

    /* The first word of each is the one before it. */
    for (void *const *at = (void *const *)region->newest; at; at = *at)
        count++;
    return count;
}

TEST(memory_that_grows_stays_in_its_region)
{
    struct region first = {0}, second = {0};
    struct region *outer = region_enter(&first);
    char *before = text_copy("before"), *grown = text_copy("grown"), *after = text_copy("after");

    region_enter(&second);
    grown = reallocate(grown, LARGE);
    assert_string_equal(grown, "grown");
    assert_int_equal(allocations_in(&first), 3);
    assert_int_equal(allocations_in(&second), 0);
    release(before);
    release(after);
    assert_int_equal(allocations_in(&first), 1);
    region_enter(outer);
    region_empty(&first);
    assert_int_equal(allocations_in(&first), 0);
}

TEST(scratch_memory_goes_with_its_inner_regions_and_texts_stay)
{
    size_t mapped = mallinfo2().hblkhd;

    scratch_begin();
    struct region *outer = region_enter(region_new());
    memset(allocate(64, LARGE), 1, 1);
    const char *text = textf("made in %s", "scratch");
    assert_int_equal(ordinal_in("set", "a"), 1);
    region_enter(outer);
    scratch_end();

    assert_int_equal(mallinfo2().hblkhd, mapped);
    assert_ptr_equal(text, textf("made in scratch"));
    assert_int_equal(ordinal_in("set", "b"), 2);
    assert_int_equal(ordinal_in("set", "a"), 1);
}

TEST(an_index_keeps_each_name_apart_and_its_own_copy)
{
    SCOPED(index) index = {0};
    char name[16];

    for (size_t i = 0; i < NAMES; i++) {
        snprintf(name, sizeof(name), "%zu", i);
        assert_null(*index_slot(&index, name));
        *(size_t *)index_slot(&index, name) = i + 1;
    }
    for (size_t i = 0; i < NAMES; i++)
        assert_int_equal(*(size_t *)index_slot(&index, textf("%zu", i)), i + 1);
    assert_false(index_repeats(&index, ""));
    assert_true(index_repeats(&index, ""));
}

static int succeed(UNUSED void *argument)
{
    error_set("something that did not matter");
    return STATUS_OK;
}

TEST(a_quiet_failure_and_a_child_that_succeeds_keep_the_message)
{
    assert_int_equal(REFUSE("the first"), STATUS_USAGE);
    assert_int_equal(QUIETLY(UNAVAILABLE("the second")), STATUS_UNAVAILABLE);
    assert_int_equal(child_run(&(struct child){"it", succeed, .timeout = 60}), STATUS_OK);
    assert_int_equal(FAILED("around %s", error_text()), STATUS_FAILED);
    assert_string_equal(error_text(), "around the first");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_that_grows_stays_in_its_region),
        cmocka_unit_test(scratch_memory_goes_with_its_inner_regions_and_texts_stay),
        cmocka_unit_test(an_index_keeps_each_name_apart_and_its_own_copy),
        cmocka_unit_test(a_quiet_failure_and_a_child_that_succeeds_keep_the_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
