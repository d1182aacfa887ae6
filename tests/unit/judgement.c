/* From numbers to what a row claims: effects, verdicts and the break-even. */
#include "host-vmm/sites/backend.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>

#include "bench/measure/figures/figures.h"
#include "bench/verify/effects/probes.h"
#include "host-vmm/sites/driver.h"

TEST(effect_needs_controls_that_differ)
{
    assert_int_equal(effect_judge(&(struct effect){260, 1260, 760, 0}), EFFECT_SHOWN);
    assert_int_equal(effect_judge(&(struct effect){240, 240, 760, 0}), EFFECT_ABSENT);
    assert_int_equal(effect_judge(&(struct effect){240, 440, 760, 0}), EFFECT_INCONCLUSIVE);
    assert_int_equal(effect_judge(&(struct effect){240, 1260, 250, 0}), EFFECT_INCONCLUSIVE);
}

TEST(the_limit_of_an_effect_is_in_core_cycles)
{
    /* An 806 MHz TSC on a 3.4 GHz core, and then the same readings where the two agree. */
    assert_int_equal(effect_judge(&(struct effect){60, 240, 150, CLOCK_CYCLES * 806 / 3400}),
                     EFFECT_SHOWN);
    assert_int_equal(effect_judge(&(struct effect){60, 240, 150, CLOCK_CYCLES}),
                     EFFECT_INCONCLUSIVE);
}

static enum gate gate_of(struct effect effect, struct gate_terms terms)
{
    struct effect_check check = {.effect = effect};
    while (!effect_is_settled(&check, terms))
        assert_int_equal(check.verdict, EFFECT_INCONCLUSIVE);
    assert_int_equal(check.attempts,
                     check.verdict == EFFECT_INCONCLUSIVE && !terms.emulated ? 3 : 1);
    return check.gate;
}

TEST(hardware_gets_a_figure_unless_the_effect_is_absent)
{
    const struct gate_terms silicon = {.on_silicon = true};

    assert_int_equal(gate_of((struct effect){240, 1260, 250, 0}, silicon), GATE_UNVERIFIED);
    assert_int_equal(gate_of((struct effect){240, 240, 760, 0}, silicon), GATE_SHUT);
}

static int resolve_needing_rtm(struct mitigation *mitigation, const struct environment *env)
{
    (void)env;
    mitigation->needs = FEATURE_RTM;
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "needs-rtm", .summary = "runs anywhere", .resolve = resolve_needing_rtm);

TEST(on_intel_the_trial_decides_about_hidden_rtm)
{
    static struct environment env;
    struct mitigation mitigation;

    assert_int_equal(host_read(&env.host, -1), STATUS_OK);
    env.site = site_find("vmm");
    env.host.cpu.features = FEATURE_INTEL;
    assert_int_equal(mitigation_prepare(&mitigation, "needs-rtm", &env), STATUS_OK);
    assert_null(mitigation.reason);
    env.host.cpu.features = FEATURE_AMD;
    assert_int_equal(mitigation_prepare(&mitigation, "needs-rtm", &env), STATUS_OK);
    assert_string_equal(mitigation.reason, "the CPU has no RTM");
}

TEST(a_switch_in_hardware_is_noted)
{
    static struct environment env = {.guest.spec_ctrl_bits = SPEC_CTRL_STIBP};
    struct mitigation mitigation;

    assert_int_equal(host_read(&env.host, -1), STATUS_OK);
    env.host.root = "/nonexistent";
    env.host.vulnerabilities.count = 0;
    env.host.cpu.features = FEATURE_AMD | FEATURE_V_SPEC_CTRL;
    assert_int_equal(mitigation_resolve(&mitigation, "spec-ctrl-switch", &env), STATUS_OK);
    assert_true(ends_with(mitigation.note, "KVM writes no MSR here"));
}

TEST(no_figure_without_an_effect)
{
    const struct effect shown = {260, 1260, 760, 0}, absent = {240, 240, 760, 0},
                        unclear = {240, 440, 760, 0};
    const struct gate_terms plain = {0}, forced = {.forced = true}, emulated = {.emulated = true};
    assert_int_equal(gate_of(shown, plain), GATE_OPEN);
    assert_int_equal(gate_of(absent, plain), GATE_SHUT);
    assert_int_equal(gate_of(unclear, plain), GATE_SHUT);
    assert_int_equal(gate_of(absent, forced), GATE_UNVERIFIED);
    assert_int_equal(gate_of(unclear, forced), GATE_UNVERIFIED);
    assert_int_equal(gate_of(shown, emulated), GATE_UNVERIFIED);
}

static struct interval about(double value, double reach)
{
    return (struct interval){value, value - reach, value + reach, 1};
}

TEST(a_probe_claims_only_what_its_controls_allow)
{
    struct controls good = controls_judge(about(12, 1), about(0, 1), 2);
    struct controls weak = controls_judge(about(2, 1), about(0, 0.1), 2);
    struct controls leaky = controls_judge(about(12, 1), about(5, 1), 2);
    assert_int_equal(signal_presence(&good, about(0.5, 1)), SIGNAL_GONE);
    assert_int_equal(signal_presence(&good, about(11, 1)), SIGNAL_THERE);
    assert_int_equal(signal_presence(&good, about(3, 2)), SIGNAL_UNCLEAR);
    assert_int_equal(signal_presence(&weak, about(0, 0.1)), SIGNAL_UNCLEAR);
    assert_int_equal(signal_presence(&leaky, about(11, 1)), SIGNAL_UNCLEAR);
}

TEST(a_trace_of_a_signal_is_not_gone)
{
    struct controls good = controls_judge(about(12, 1), about(0, 1), 2);
    assert_int_equal(strict_presence(&good, student_interval(1.5, 0.2, 8)), SIGNAL_THERE);
    assert_int_equal(strict_presence(&good, student_interval(0.2, 0.2, 8)), SIGNAL_GONE);
}

static struct row *add_row(struct result *result, const char *name, double cycles, double cost,
                           size_t launches)
{
    struct row *row = result_add_row(result);
    row->key.exit = "outl";
    row->key.mitigation = name;
    row->status = ROW_OK;
    for (size_t i = 0; i < launches; i++) {
        PUSH(row->launches[CYCLES], cycles);
        PUSH(row->launches[COST], cost + (i % 2 ? 1 : -1));
        PUSH(row->launches[DIRECT], cost * 0.75);
    }
    return row;
}

TEST(rows_get_figures_and_verdicts)
{
    struct result *result = result_new(&measure_kind);
    result->host.tsc_hz = 2e9;
    add_row(result, "none", 4000, 0, 10);
    struct row *slow = add_row(result, "bhb-long", 4200, 200, 10);
    struct row *same = add_row(result, "null", 4000, 0.2, 10);
    struct row *few = add_row(result, "lfence", 4020, 20, 9);
    struct row *routed = add_row(result, "ibpb", 9000, 2000, 10);
    routed->variant.route = "kvm";
    estimate_rows(result, false);
    judge_rows(result);
    assert_int_equal(slow->test.verdict, VERDICT_SLOWER);
    assert_int_equal(same->test.verdict, VERDICT_INDISTINGUISHABLE);
    assert_int_equal(few->test.verdict, VERDICT_TOO_FEW);
    assert_near(slow->figures[DIRECT].value, 150);
    assert_near(slow->figures[INDUCED].value, 50);
    assert_near(slow->figures[COST_NS].value, 100);
    assert_near(slow->figures[PERCENT].value, 5);
    /* Of the plain exit, and not of the control with its 3000 cycles of system call. */
    assert_near(routed->figures[PERCENT].value, 50);
    result_drop_rows(result);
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
    struct result *result = result_new(&measure_kind);
    struct row *works = add_row(result, "fb-clear-dis", 2300, 300, 10);
    struct row *idle = add_row(result, "fb-clear-dis", 2000, 0, 10);
    for (int i = 0; i < 10; i++) {
        PUSH(works->launches[VERW_SAVING], 100);
        PUSH(idle->launches[VERW_SAVING], i % 2 ? 1 : -1);
    }
    estimate_rows(result, false);
    assert_near(works->figures[BREAK_EVEN].value, 3);
    assert_int_equal(idle->status, ROW_UNAVAILABLE);
    assert_false(row_has(idle, COST));
    result_drop_rows(result);
}

TEST(the_toggle_needs_fb_clear_to_hide)
{
    static struct environment env = {
        .host = {.root = "/nonexistent",
                 .cpu.features = FEATURE_INTEL | FEATURE_ARCH_CAPABILITIES}};
    assert_non_null(strstr(fb_clear_obstacle(&env), "no FB_CLEAR"));
    env.guest_capabilities = CAPABILITY_FB_CLEAR;
    assert_null(fb_clear_obstacle(&env));
}

TEST(names_are_unique)
{
    struct image image;
    struct catalogue all = mitigation_catalogue(site_find("vmm"));
    assert_in_range(all.count, 15, MAX_MITIGATIONS - 1);
    for (size_t i = 1; i < all.count; i++)
        assert_string_not_equal(all.items[i].name, all.items[i - 1].name);
    assert_int_equal(image_open(&image, NULL), STATUS_OK);
    struct exit_types exits = exit_types_list(&image);
    EACH_AT(exit_at, exit, exits) {
        const struct exit_type *found;
        assert_int_equal(exit_find(&exits, exit.name, &found), STATUS_OK);
        assert_ptr_equal(found, &exits.items[exit_at]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(effect_needs_controls_that_differ),
        cmocka_unit_test(the_limit_of_an_effect_is_in_core_cycles),
        cmocka_unit_test(hardware_gets_a_figure_unless_the_effect_is_absent),
        cmocka_unit_test(on_intel_the_trial_decides_about_hidden_rtm),
        cmocka_unit_test(a_switch_in_hardware_is_noted),
        cmocka_unit_test(no_figure_without_an_effect),
        cmocka_unit_test(a_probe_claims_only_what_its_controls_allow),
        cmocka_unit_test(a_trace_of_a_signal_is_not_gone),
        cmocka_unit_test(rows_get_figures_and_verdicts),
        cmocka_unit_test(break_even_on_known_values),
        cmocka_unit_test(the_toggle_needs_a_cheaper_verw),
        cmocka_unit_test(the_toggle_needs_fb_clear_to_hide),
        cmocka_unit_test(names_are_unique),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
