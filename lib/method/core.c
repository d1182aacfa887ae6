/* Reads the reference loops. */
#include "lib/method/core.h"

/* asm/core.asm */
uint32_t time_multiplies(uint32_t passes);
uint32_t time_narrow_overlapping(void), time_narrow_serial(void);
uint32_t time_wide_overlapping(void), time_wide_serial(void);

enum { SHORT_CHAIN = 4, LONG_CHAIN = 42, DITHER = 16, MULTIPLY_CYCLES = 3 };
/* Overlapping passes take 55 to 65% of the time of serial ones, and others 90% or more. */
enum { OVERLAP_PERCENT = 78, CALIBRATION_READINGS = 200 };

int64_t core_clock(uint32_t dither)
{
    uint32_t passes = LONG_CHAIN + dither % DITHER;
    time_multiplies(SHORT_CHAIN);
    /* The difference of two lengths leaves the timestamps' own time out. */
    int64_t overhead = time_multiplies(SHORT_CHAIN);
    int64_t spent = time_multiplies(SHORT_CHAIN + passes) - overhead;
    return spent * HUNDREDTHS * CLOCK_CYCLES / (passes * MULTIPLIES_A_PASS * MULTIPLY_CYCLES);
}

static uint64_t faster_of_two(uint32_t (*loop)(void))
{
    loop();
    uint32_t first = loop(), second = loop();
    return LEAST(first, second);
}

enum core_state core_state_now(enum core_probe probe)
{
    bool wide = probe == CORE_PROBE_WIDE;
    if (probe == CORE_PROBE_NONE)
        return STATE_ALL;
    if (probe == CORE_PROBE_NEEDLESS)
        return STATE_ALONE;
    uint64_t serial = faster_of_two(wide ? time_wide_serial : time_narrow_serial);
    uint64_t overlapping = faster_of_two(wide ? time_wide_overlapping : time_narrow_overlapping);
    return overlapping * 100 < serial * OVERLAP_PERCENT ? STATE_ALONE : STATE_SHARED;
}

/* Zen 5, and Intel's P-cores from Golden Cove on. */
static bool has_wide_queue(const struct cpu *cpu)
{
    static const uint8_t intel_models[] = {0x8f, 0x97, 0x9a, 0xaa, 0xac, 0xad,
                                           0xae, 0xb7, 0xba, 0xbf, 0xcf};
    if (cpu->features & FEATURE_AMD)
        return cpu->family >= 0x1a;
    if (cpu->core_type[0] == 'E')
        return false;
    for (size_t i = 0; i < COUNT(intel_models); i++)
        if (cpu->family == 6 && cpu->model == intel_models[i])
            return true;
    return false;
}

enum core_probe core_probe_for(const struct cpu *cpu)
{
    uint32_t overlaps = 0;
    /* A core that is not listed, or that a hypervisor disguises, may show its width. */
    for (uint32_t i = 0; i < CALIBRATION_READINGS; i++)
        if (core_state_now(CORE_PROBE_WIDE) == STATE_ALONE)
            overlaps++;
    bool seen_wide = overlaps > CALIBRATION_READINGS / 10;
    return seen_wide || has_wide_queue(cpu) ? CORE_PROBE_WIDE : CORE_PROBE_NARROW;
}
