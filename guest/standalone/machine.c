/* What ring 0 can learn about the machine without firmware tables. */
#include "guest/standalone/standalone.h"

enum { MSR_MICROCODE = 0x8b };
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

void machine_describe(struct session *session)
{
    uint64_t value;
    read_model(session->model);
    session->emulated = cpu_is_emulated(&cpu);
    session->tsc_hz = tsc_hz();
    session->tsc_step = tsc_step_measure();
    if (try_rdmsr(MSR_MICROCODE, &value))
        session->microcode = cpu.features & FEATURE_INTEL ? value >> 32 : (uint32_t)value;
    if (cpu.features & FEATURE_ARCH_CAPABILITIES && try_rdmsr(MSR_ARCH_CAPABILITIES, &value) &&
        value & CAPABILITY_FB_CLEAR_CTRL)
        cpu.features |= FEATURE_FB_CLEAR_CTRL;
    if (cpu.features & FEATURE_SPEC_CTRL && try_rdmsr(MSR_SPEC_CTRL, &value))
        context.spec_ctrl = value;
}
