/* From numbers to what a row claims: effects, verdicts and the break-even. */
#include "tests/unit/unit.h"

#include <math.h>

#include "bench/analysis/summarise.h"
#include "host-vmm/mitigations/mitigation.h"

TEST(effect_needs_controls_that_differ)
{
    assert_int_equal(effect_judge(&(struct effect){260, 1260, 760}), EFFECT_SHOWN);
    assert_int_equal(effect_judge(&(struct effect){240, 240, 760}), EFFECT_ABSENT);
    assert_int_equal(effect_judge(&(struct effect){240, 440, 760}), EFFECT_INCONCLUSIVE);
    assert_int_equal(effect_judge(&(struct effect){240, 1260, 250}), EFFECT_INCONCLUSIVE);
}

TEST(no_figure_without_an_effect)
{
    static struct setting setting;
    struct mitigation mitigation = {.verdict = EFFECT_SHOWN};
    struct error error;
    assert_int_equal(effect_gate(&mitigation, &setting, &error), STATUS_OK);
    assert_false(mitigation.unverified);
    for (mitigation.verdict = EFFECT_INCONCLUSIVE; mitigation.verdict <= EFFECT_ABSENT;
         mitigation.verdict++) {
        setting.unverified = false;
        assert_int_equal(effect_gate(&mitigation, &setting, &error), STATUS_UNAVAILABLE);
        setting.unverified = true;
        assert_int_equal(effect_gate(&mitigation, &setting, &error), STATUS_OK);
        assert_true(mitigation.unverified);
    }
}

static json_t *add_row(json_t *record, const char *name, double cycles, double cost,
                       size_t launches)
{
    json_t *row = record_add_row(record);
    SET_TEXT(row, "exit", "outl");
    SET_TEXT(row, "mitigation", "%s", name);
    SET_TEXT(row, "status", "ok");
    for (size_t i = 0; i < launches; i++) {
        row_add_launch(row, "cycles", cycles);
        row_add_launch(row, "cost", cost + (i % 2 ? 1 : -1));
        row_add_launch(row, "direct", cost * 0.75);
    }
    return row;
}

TEST(rows_get_figures_and_verdicts)
{
    json_t *record = record_new("measure");
    set_count(get(record, "host"), "tsc_hz", 2000000000);
    add_row(record, "none", 4000, 0, 10);
    json_t *slow = add_row(record, "bhb-long", 4200, 200, 10),
           *same = add_row(record, "null", 4000, 0.2, 10);
    json_t *few = add_row(record, "lfence", 4020, 20, 9),
           *routed = add_row(record, "ibpb", 9000, 2000, 10);
    SET_TEXT(routed, "route", "kvm");
    summarise(record);
    assert_string_equal(get_text(slow, "verdict"), "slower");
    assert_string_equal(get_text(same, "verdict"), "indistinguishable");
    assert_string_equal(get_text(few, "verdict"), "too-few-runs");
    assert_near(get_number(slow, "direct.value"), 150);
    assert_near(get_number(slow, "induced.value"), 50);
    assert_near(get_number(slow, "cost_ns.value"), 100);
    assert_near(get_number(slow, "percent.value"), 5);
    /* Of the plain exit, and not of the control with its 3000 cycles of system call. */
    assert_near(get_number(routed, "percent.value"), 50);
    json_decref(record);
}

TEST(break_even_on_known_values)
{
    struct interval verws =
        break_even((struct interval){300, 280, 320, 0}, (struct interval){150, 128, 200, 0});
    assert_near(verws.value, 2);
    assert_near(verws.low, 1.4);
    assert_near(verws.high, 2.5);
    assert_true(isnan(
        break_even((struct interval){300, 280, 320, 0}, (struct interval){5, -1, 11, 0}).value));
}

TEST(the_toggle_needs_a_cheaper_verw)
{
    json_t *record = record_new("measure");
    json_t *works = add_row(record, "fb-clear-dis", 2300, 300, 10),
           *idle = add_row(record, "fb-clear-dis", 2000, 0, 10);
    for (int i = 0; i < 10; i++) {
        row_add_launch(works, "verw_saving", 100);
        row_add_launch(idle, "verw_saving", i % 2 ? 1 : -1);
    }
    summarise(record);
    assert_near(get_number(works, "break_even.value"), 3);
    assert_string_equal(get_text(idle, "status"), "unavailable");
    assert_null(get(idle, "cost"));
    json_decref(record);
}

TEST(the_toggle_needs_fb_clear_to_hide)
{
    static struct host host = {.root = "/nonexistent",
                               .cpu.features = FEATURE_INTEL | FEATURE_ARCH_CAPABILITIES};
    assert_null(fb_clear_obstacle(&host, CAPABILITY_FB_CLEAR));
    assert_non_null(strstr(fb_clear_obstacle(&host, 0), "no FB_CLEAR"));
}

TEST(names_are_unique)
{
    struct catalogue_entry all[MAX_MITIGATIONS];
    struct image image;
    struct error error;
    size_t count = mitigation_catalogue(SITE_VMM, all);
    assert_in_range(count, 15, MAX_MITIGATIONS - 1);
    for (size_t i = 1; i < count; i++)
        assert_string_not_equal(all[i].name, all[i - 1].name);
    assert_int_equal(image_open(&image, NULL, &error), STATUS_OK);
    for (size_t i = 0; i < image.exit_count; i++) {
        const struct abi_exit *found;
        assert_int_equal(image_find_exit(&image, image.exits[i].name, &found, &error), STATUS_OK);
        assert_ptr_equal(found, &image.exits[i]);
    }
    image_close(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(effect_needs_controls_that_differ),
        cmocka_unit_test(no_figure_without_an_effect),
        cmocka_unit_test(rows_get_figures_and_verdicts),
        cmocka_unit_test(break_even_on_known_values),
        cmocka_unit_test(the_toggle_needs_a_cheaper_verw),
        cmocka_unit_test(the_toggle_needs_fb_clear_to_hide),
        cmocka_unit_test(names_are_unique),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
