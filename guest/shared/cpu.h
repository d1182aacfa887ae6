/* What a processor enumerates about speculation control, from any source of CPUID values. */
#pragma once

#include "guest/shared/base.h"

enum {
    MSR_SPEC_CTRL = 0x48,
    MSR_PRED_CMD = 0x49,
    MSR_ARCH_CAPABILITIES = 0x10a,
    MSR_FLUSH_CMD = 0x10b,
    MSR_MCU_OPT_CTRL = 0x123,
};

enum {
    SPEC_CTRL_IBRS = 1 << 0,
    SPEC_CTRL_STIBP = 1 << 1,
    SPEC_CTRL_SSBD = 1 << 2,
    SPEC_CTRL_RRSBA_DIS_S = 1 << 6,
    SPEC_CTRL_BHI_DIS_S = 1 << 10,
    CAPABILITY_FB_CLEAR = 1 << 17,
    CAPABILITY_FB_CLEAR_CTRL = 1 << 18,
    CAPABILITY_RRSBA = 1 << 19,
    OPT_CTRL_FB_CLEAR_DIS = 1 << 3,
    EFER_AUTO_IBRS = 1 << 21,
};

enum feature {
    FEATURE_INTEL = 1 << 0,
    FEATURE_AMD = 1 << 1, /* Hygon too */
    FEATURE_HYPERVISOR = 1 << 2,
    FEATURE_RDTSCP = 1 << 3,
    FEATURE_INVARIANT_TSC = 1 << 4,
    FEATURE_IBPB = 1 << 5,
    FEATURE_SPEC_CTRL = 1 << 6,
    FEATURE_FLUSH_L1D = 1 << 7,
    FEATURE_VERW_CLEARS = 1 << 8,
    FEATURE_RTM = 1 << 9, /* XBEGIN decodes, even if it always aborts */
    FEATURE_BHI_CTRL = 1 << 10,
    FEATURE_ARCH_CAPABILITIES = 1 << 11,
    FEATURE_FB_CLEAR_CTRL = 1 << 12, /* in an MSR, so only ring 0 can add it */
    FEATURE_RRSBA_CTRL = 1 << 13,
    FEATURE_TCG = 1 << 14,
    FEATURE_HYBRID = 1 << 15,
    FEATURE_V_SPEC_CTRL = 1 << 16,
    FEATURE_IBPB_RET = 1 << 17,
    FEATURE_LFENCE_SERIALISES = 1 << 18,
    FEATURE_AUTO_IBRS = 1 << 19,
    FEATURE_STIBP_ALWAYS_ON = 1 << 20,
    FEATURE_BTC_NO = 1 << 21,
    FEATURE_SRSO_NO = 1 << 22,
    FEATURE_SRSO_USER_KERNEL_NO = 1 << 23,
    FEATURE_BP_SPEC_REDUCE = 1 << 24,
    FEATURE_TSA_SQ_NO = 1 << 25,
    FEATURE_TSA_L1_NO = 1 << 26,
    FEATURE_TSA_FILL_NO = 1 << 27,
    FEATURE_BTB_CTX_ISOLATION = 1 << 28,
    FEATURE_END = 1 << 29,
};

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

typedef struct cpuid (*cpuid_source)(const void *from, uint32_t leaf, uint32_t subleaf);

struct cpu {
    uint32_t features;
    uint32_t spec_ctrl_bits; /* the bits of SPEC_CTRL that exist */
    uint32_t family, model, stepping;
    const char *core_type; /* "P-core", "E-core", or "" where the CPU has one kind */
};

struct cpuid cpuid_native(const void *unused, uint32_t leaf, uint32_t subleaf);
void cpu_describe(struct cpu *cpu, cpuid_source source, const void *from);

/* The name of the lowest feature in the mask. */
const char *feature_name(uint32_t features);

/* " (#GP)" and the like, or "". */
const char *exception_name(uint64_t vector);

/* Whether the executing CPU is QEMU's TCG, or an emulator whose TSC counts instructions. */
bool cpu_is_emulated(const struct cpu *cpu);

/* LFENCE on both sides orders RDTSC on Intel and, as Linux sets it up, on AMD. */
static inline uint64_t fenced_tsc(void)
{
    uint32_t low, high;
    __asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
}
