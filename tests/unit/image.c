/* The boot image's choices that are pure functions. */
#include <math.h>

#include "bench/measure/figures/figures.h"
#include "bench/stats/stats.h"
#include "lib/method/clock_request.h"
#include "lib/method/estimate.h"
#include "lib/method/profile.h"
#include "tests/unit/unit.h"

static bool is_managed; /* the firmware has turned HWP or CPPC on */

static struct cpuid every_feature(UNUSED const void *from, UNUSED uint32_t leaf,
                                  UNUSED uint32_t subleaf)
{
    return (struct cpuid){UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};
}

static uint64_t described_msr(uint32_t index)
{
    switch (index) {
    case 0x770:
    case 0xc00102b1:
        return is_managed;
    case 0x771:
        return 0x010e203d;
    case 0xc00102b0:
        return 0xa6800000;
    case 0x1ad:
        return 0x2d30;
    default:
        return 0x1900;
    }
}

TEST(the_top_clock_is_asked_for_without_turning_anything_on)
{
    static const struct {
        uint32_t features;
        bool is_managed;
        struct msr_write expected;
    } cases[] = {{FEATURE_INTEL, true, {0x774, 0x3d3d}},
                 {FEATURE_INTEL, false, {0x199, 0x3000}},
                 {FEATURE_AMD, true, {0xc00102b3, 0xa6a6}},
                 {FEATURE_AMD, false, {0xc0010062, 0}},
                 {FEATURE_INTEL | FEATURE_HYPERVISOR, true, {0, 0}}};

    for (size_t i = 0; i < COUNT(cases); i++) {
        is_managed = cases[i].is_managed;
        struct msr_write found = clock_request(&(struct cpu){.features = cases[i].features},
                                               every_feature, described_msr);
        assert_int_equal(found.index, cases[i].expected.index);
        assert_int_equal(found.value, cases[i].expected.value);
    }
}

TEST(a_switch_changes_what_the_guest_runs_with)
{
    struct switched_bits zen =
        switched_bits_for(&(struct cpu){.features = FEATURE_V_SPEC_CTRL, .spec_ctrl_bits = 7});
    struct switched_bits intel = switched_bits_for(&(struct cpu){.spec_ctrl_bits = 7});

    assert_int_not_equal(zen.host | zen.guest, zen.host);
    assert_int_not_equal(intel.guest, intel.host);
}

/* An E-core of a hybrid CPU, whose last cache has that level. */
static struct cpuid e_core(const void *last_level, uint32_t leaf, uint32_t subleaf)
{
    if (leaf == 4)
        return (struct cpuid){
            .eax = subleaf < *(const uint32_t *)last_level ? 3 | (subleaf + 1) << 5 : 0};
    return (struct cpuid){.eax = leaf == 0      ? 0x20
                                 : leaf == 0x1a ? 0x20000000
                                                : 0,
                          .edx = leaf == 7 ? 1 << 15 : 0};
}

TEST(an_e_core_without_the_last_cache_is_another_kind)
{
    struct cpu cpu;

    cpu_describe(&cpu, e_core, &(uint32_t){3});
    assert_string_equal(cpu.core_type, "E-core");
    cpu_describe(&cpu, e_core, &(uint32_t){2});
    assert_string_equal(cpu.core_type, LOW_POWER_CORE);
}

/* Six batch means that rise by 2 have a variance of 14, so their mean has one of 14 / 6. */
TEST(a_drift_widens_the_interval_of_the_screen_and_of_the_report)
{
    int64_t whole[12], work[12];
    double real[12];

    for (uint32_t i = 0; i < 12; i++) {
        whole[i] = 10000 + 200 * (i / 2);
        real[i] = (double)whole[i] / 100;
    }
    struct integer_estimate screen = integer_estimate(whole, 12, work);
    struct centre report = launch_centre(real, 12);

    assert_int_equal(screen.value, 10500);
    assert_int_equal(screen.freedom, 4);
    assert_true(screen.variance > 2 * 140000 / 6);
    assert_true(fabs((double)screen.variance / 1e4 / report.variance - 1) < 0.001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_top_clock_is_asked_for_without_turning_anything_on),
        cmocka_unit_test(a_switch_changes_what_the_guest_runs_with),
        cmocka_unit_test(an_e_core_without_the_last_cache_is_another_kind),
        cmocka_unit_test(a_drift_widens_the_interval_of_the_screen_and_of_the_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
