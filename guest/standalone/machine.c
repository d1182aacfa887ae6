/* Describes a core, and puts it into the state in which Linux runs it. */
#include "guest/standalone/standalone.h"
#include "lib/method/clock_request.h"
#include "lib/method/core.h"
#include "lib/method/estimate.h"

#define MSR_DE_CFG 0xc0011029
#define MSR_BP_CFG 0xc001102e

enum {
    MSR_SMI_COUNT = 0x34,
    MSR_MICROCODE = 0x8b,
    LFENCE_SERIALISES = 1 << 1,
    BP_SPEC_REDUCE = 1 << 4
};

struct boot_machine machine;
static uint32_t modes_on;

enum {
    PIT_CHANNEL2 = 0x42,
    PIT_MODE = 0x43,
    PIT_GATE = 0x61,
    PIT_HZ = 1193182,
    PIT_TICKS = 59659,
    PIT_DONE = 0x20
};

static void read_model(char *model)
{
    char padded[49] = "", *start = padded;
    for (uint32_t i = 0; i < 3 && cpuid_native(NULL, 0x80000000, 0).eax >= 0x80000004; i++) {
        struct cpuid part = cpuid_native(NULL, 0x80000002 + i, 0);
        __builtin_memcpy(padded + i * sizeof(part), &part, sizeof(part));
    }
    while (*start == ' ')
        start++;
    format_into(model, sizeof(padded), "%s", start);
}

/* Counts 50 ms on the PC's timer. 0 if that is gated off, as on some recent boards. */
static uint64_t tsc_hz_by_timer(void)
{
    uint8_t gate = in8(PIT_GATE);
    if (gate == 0xff)
        return 0;
    out8(PIT_GATE, (gate & 0x0c) | 1); /* counting, with the speaker off */
    out8(PIT_MODE, 0xb0);
    out8(PIT_CHANNEL2, PIT_TICKS & 0xff);
    out8(PIT_CHANNEL2, PIT_TICKS >> 8);
    uint64_t start = fenced_tsc(), polls = 0, spent = 0;
    for (; !(in8(PIT_GATE) & PIT_DONE) && spent < BIT(30); polls++)
        spent = fenced_tsc() - start;
    out8(PIT_GATE, gate & 0x0f);
    return polls > 100 && spent < BIT(30) ? spent * PIT_HZ / PIT_TICKS : 0;
}

/* The same on ACPI's timer, of which 24 bits count. */
static uint64_t tsc_hz_by_acpi(void)
{
    enum { TIMER_PORT_AT = 76, TIMER_HZ = 3579545, TICKS = TIMER_HZ / 20, MASK = 0xffffff };
    const uint8_t *fadt = acpi_table("FACP", TIMER_PORT_AT + 4);
    uint16_t port = fadt ? (uint16_t)word_at(fadt + TIMER_PORT_AT) : 0;

    if (!port)
        return 0;
    uint32_t first = in32(port), ticks = 0;
    uint64_t start = fenced_tsc(), spent = 0;
    while (ticks < TICKS && spent < BIT(30)) {
        ticks = (in32(port) - first) & MASK;
        spent = fenced_tsc() - start;
    }
    return ticks < TICKS ? 0 : spent * TIMER_HZ / ticks;
}

static uint64_t tsc_hz(void)
{
    struct cpuid ratio = cpuid_native(NULL, 0x15, 0);
    if (cpuid_native(NULL, 0, 0).eax >= 0x15 && ratio.eax && ratio.ebx && ratio.ecx)
        return (uint64_t)ratio.ecx * ratio.ebx / ratio.eax;
    uint64_t hz = tsc_hz_by_acpi();
    return hz ? hz : tsc_hz_by_timer();
}

/* Every fence and timestamp counts on it. Linux sets the bit, and firmware need not have. */
static const char *make_lfence_serialise(void)
{
    if (!(cpu.features & FEATURE_AMD) || cpu.features & FEATURE_LFENCE_SERIALISES)
        return "always";
    if (msr_value(MSR_DE_CFG) & LFENCE_SERIALISES)
        return "set by firmware";
    msr_change(MSR_DE_CFG, msr_value(MSR_DE_CFG) | LFENCE_SERIALISES);
    return msr_value(MSR_DE_CFG) & LFENCE_SERIALISES ? "set by exitbench" : "unknown";
}

static uint64_t microcode(void)
{
    if (!(cpu.features & FEATURE_INTEL))
        return (uint32_t)msr_value(MSR_MICROCODE);
    /* Intel's CPUID puts the revision there. */
    try_wrmsr(MSR_MICROCODE, 0);
    cpuid_native(NULL, 1, 0);
    return msr_value(MSR_MICROCODE) >> 32;
}

int64_t clock_reading(void)
{
    enum { READINGS = 64 };
    int64_t ticks[READINGS];

    for (uint32_t i = 0; i < READINGS; i++)
        ticks[i] = core_clock(i);
    return MOST(trimmed_average(ticks, READINGS, READINGS / 4), 1);
}

static void read_core_clock(void)
{
    enum { WARM_UP = 300, TURBO = 1 << 1, BOOST = 1 << 9, BASE_PERCENT = 103 };
    bool can_boost = cpu.features & FEATURE_INTEL ? cpuid_native(NULL, 6, 0).eax & TURBO
                                                  : cpuid_native(NULL, 0x80000007, 0).edx & BOOST;
    int64_t typical = 1;

    for (uint32_t i = 0; i < WARM_UP; i++)
        typical = clock_reading();
    machine.core_hz = machine.tsc_hz * CLOCK_CYCLES * HUNDREDTHS / (uint64_t)typical;
    machine.at_base_clock = typical * BASE_PERCENT > (int64_t)CLOCK_CYCLES * HUNDREDTHS * 100 &&
                            (can_boost || typical > (int64_t)CLOCK_CYCLES * BASE_PERCENT);
}

uint64_t wall_clock(void)
{
    enum { CMOS_INDEX = 0x70, CMOS_DATA = 0x71, STATUS_B = 0xb, BINARY = 1 << 2 };
    static const uint8_t fields[] = {9, 8, 7, 4, 2, 0};
    uint64_t digits = 0;

    out8(CMOS_INDEX, STATUS_B);
    bool is_binary = in8(CMOS_DATA) & BINARY;
    for (size_t i = 0; i < COUNT(fields); i++) {
        out8(CMOS_INDEX, fields[i]);
        uint8_t value = in8(CMOS_DATA);
        digits = digits * 100 + (is_binary ? value : value / 16U * 10 + value % 16U);
    }
    return digits;
}

uint64_t smi_count(void)
{
    return machine.counts_smis ? msr_value(MSR_SMI_COUNT) : 0;
}

static bool set_msr_bit(uint32_t index, uint64_t bit, bool is_on)
{
    return msr_change(index, (msr_value(index) & ~bit) | (is_on ? bit : 0));
}

bool machine_set_bits(uint32_t spec_ctrl, uint32_t modes)
{
    uint32_t changed = modes ^ modes_on;
    bool done = true;

    if ((machine.spec_ctrl | spec_ctrl) != context.spec_ctrl)
        done = try_wrmsr(MSR_SPEC_CTRL, machine.spec_ctrl | spec_ctrl);
    context.spec_ctrl = machine.spec_ctrl | spec_ctrl;
    if (changed & MODE_AUTO_IBRS)
        done &= set_msr_bit(MSR_EFER, EFER_AUTO_IBRS, modes & MODE_AUTO_IBRS);
    if (changed & MODE_SPEC_REDUCE)
        done &= set_msr_bit(MSR_BP_CFG, BP_SPEC_REDUCE, modes & MODE_SPEC_REDUCE);
    modes_on = modes;
    return done;
}

static void choose_baseline(void)
{
    struct profile profile = profile_for(&cpu, machine.firmware);
    struct step *baseline = &machine.baseline;

    machine.profile_warning = profile.warning;
    cpu_correct_verw(&cpu, profile.verw_clears, profile.verw_is_idle);
    for (uint32_t i = 0; i < profile.count && !options.keeps_firmware_bits; i++) {
        baseline->spec_ctrl |= profile.steps[i]->spec_ctrl;
        baseline->modes |= profile.steps[i]->modes;
    }
    modes_on = 0;
    if (machine_set_bits(baseline->spec_ctrl, baseline->modes))
        return;
    *baseline = (struct step){0};
    machine_set_bits(0, 0);
    machine.profile_warning =
        "The CPU refuses a bit that Linux leaves on, so the baseline is the firmware's.";
}

void machine_describe(void)
{
    enum { CR4_MACHINE_CHECKS = 1 << 6, HAS_MACHINE_CHECKS = 1 << 7 };
    uint64_t value, known_hz = machine.tsc_hz;

    /* Without this, a machine check resets the machine and says nothing. */
    cr4_enable(CR4_MACHINE_CHECKS, HAS_MACHINE_CHECKS);
    cpu_describe(&cpu, cpuid_native, NULL);
    machine = (struct boot_machine){.lfence = make_lfence_serialise(),
                                    .firmware.microcode = microcode(),
                                    .apic_id = apic_own_id(),
                                    .counts_smis = try_rdmsr(MSR_SMI_COUNT, &value)};
    read_model(machine.model);
    machine.emulated = cpu_is_emulated(&cpu);
    /* All cores share one TSC rate, and two readings of it must not set their results apart. */
    machine.tsc_hz = known_hz ? known_hz : tsc_hz();
    machine.tsc_step = tsc_step_measure();
    struct msr_write request = clock_request(&cpu, cpuid_native, msr_value);
    if (request.index)
        msr_change(request.index, request.value);
    machine.firmware.has_rmp = cpu.features & FEATURE_AMD && msr_value(MSR_RMP_END);
    if (!machine.emulated)
        read_core_clock();
    if (cpu.features & FEATURE_ARCH_CAPABILITIES)
        machine.firmware.capabilities = msr_value(MSR_ARCH_CAPABILITIES);
    if (machine.firmware.capabilities & CAPABILITY_FB_CLEAR_CTRL) {
        cpu.features |= FEATURE_FB_CLEAR_CTRL;
        msr_keep(MSR_MCU_OPT_CTRL);
    }
    if (cpu.features & FEATURE_SPEC_CTRL) {
        machine.spec_ctrl = msr_value(MSR_SPEC_CTRL);
        msr_keep(MSR_SPEC_CTRL);
    }
    context.spec_ctrl = machine.spec_ctrl;
    choose_baseline();
}
