/* What ring 0 can learn about the machine without firmware tables. */
#include "guest/standalone/machine.h"
#include "guest/shared/core.h"
#include "guest/shared/ledger.h"
#include "guest/standalone/console.h"

#define MSR_DE_CFG 0xc0011029

enum { MSR_SMI_COUNT = 0x34, MSR_MICROCODE = 0x8b, LFENCE_SERIALISES = 1 << 1 };

struct boot_machine machine;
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

static uint64_t tsc_hz(void)
{
    struct cpuid ratio = cpuid_native(NULL, 0x15, 0);
    if (cpuid_native(NULL, 0, 0).eax >= 0x15 && ratio.eax && ratio.ebx && ratio.ecx)
        return (uint64_t)ratio.ecx * ratio.ebx / ratio.eax;
    return tsc_hz_by_timer();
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

static void read_core_clock(void)
{
    enum { WARM_UP = 20000, READINGS = 64, TURBO = 1 << 1, BOOST = 1 << 9, BASE_PERCENT = 103 };
    int64_t ticks[READINGS];
    bool can_boost = cpu.features & FEATURE_INTEL ? cpuid_native(NULL, 6, 0).eax & TURBO
                                                  : cpuid_native(NULL, 0x80000007, 0).edx & BOOST;

    for (uint32_t i = 0; i < WARM_UP; i++)
        ticks[i % READINGS] = core_clock(i);
    int64_t typical = MOST(trimmed_average(ticks, READINGS, READINGS / 4), 1);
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

void machine_describe(void)
{
    uint64_t value;

    cpu_describe(&cpu, cpuid_native, NULL);
    machine = (struct boot_machine){.lfence = make_lfence_serialise(),
                                    .microcode = microcode(),
                                    .apic_id = apic_own_id(),
                                    .counts_smis = try_rdmsr(MSR_SMI_COUNT, &value)};
    read_model(machine.model);
    machine.emulated = cpu_is_emulated(&cpu);
    machine.tsc_hz = tsc_hz();
    machine.tsc_step = tsc_step_measure();
    if (!machine.emulated)
        read_core_clock();
    if (cpu.features & FEATURE_ARCH_CAPABILITIES)
        machine.capabilities = msr_value(MSR_ARCH_CAPABILITIES);
    if (machine.capabilities & CAPABILITY_FB_CLEAR_CTRL) {
        cpu.features |= FEATURE_FB_CLEAR_CTRL;
        msr_keep(MSR_MCU_OPT_CTRL);
    }
    if (cpu.features & FEATURE_SPEC_CTRL) {
        machine.spec_ctrl = msr_value(MSR_SPEC_CTRL);
        msr_keep(MSR_SPEC_CTRL);
    }
    context.spec_ctrl = machine.spec_ctrl;
}
