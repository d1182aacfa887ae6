/* What a processor enumerates about speculation control, from any source of CPUID values. */
#pragma once

#include "lib/method/base.h"

enum {
    MSR_SPEC_CTRL = 0x48,
    MSR_PRED_CMD = 0x49,
    MSR_ARCH_CAPABILITIES = 0x10a,
    MSR_FLUSH_CMD = 0x10b,
    MSR_MCU_OPT_CTRL = 0x123,
};
#define MSR_RMP_END 0xc0010133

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

/* clang-format off */
/* Constant, and name in results. */
#define FEATURE_TABLE(X) \
    X(INTEL, "Intel") \
    X(AMD, "AMD") /* Hygon too */ \
    X(HYPERVISOR, "hypervisor") \
    X(RDTSCP, "RDTSCP") \
    X(INVARIANT_TSC, "INVARIANT_TSC") \
    X(IBPB, "IBPB") \
    X(SPEC_CTRL, "SPEC_CTRL") \
    X(FLUSH_L1D, "L1D_FLUSH") \
    X(VERW_CLEARS, "MD_CLEAR") \
    X(RTM, "RTM") /* XBEGIN decodes, even if it always aborts */ \
    X(BHI_CTRL, "BHI_CTRL") \
    X(ARCH_CAPABILITIES, "ARCH_CAPABILITIES") \
    X(FB_CLEAR_CTRL, "FB_CLEAR_CTRL") /* in an MSR, so only ring 0 can add it */ \
    X(RRSBA_CTRL, "RRSBA_CTRL") \
    X(TCG, "TCG") \
    X(HYBRID, "HYBRID") \
    X(V_SPEC_CTRL, "V_SPEC_CTRL") \
    X(IBPB_RET, "IBPB_RET") \
    X(LFENCE_SERIALISES, "LFENCE_SERIALISES") \
    X(AUTO_IBRS, "AUTO_IBRS") \
    X(STIBP_ALWAYS_ON, "STIBP_ALWAYS_ON") \
    X(SBPB, "SBPB") \
    X(BTC_NO, "BTC_NO") \
    X(SRSO_NO, "SRSO_NO") \
    X(SRSO_USER_KERNEL_NO, "SRSO_USER_KERNEL_NO") \
    X(BP_SPEC_REDUCE, "BP_SPEC_REDUCE") \
    X(TSA_SQ_NO, "TSA_SQ_NO") \
    X(TSA_L1_NO, "TSA_L1_NO") \
    X(TSA_FILL_NO, "TSA_FILL_NO") \
    X(BTB_CTX_ISOLATION, "BTB_CTX_ISOLATION")
#define FEATURE_NUMBER(constant, name) FEATURE_NUMBER_##constant,
#define FEATURE_BIT(constant, name) FEATURE_##constant = 1 << FEATURE_NUMBER_##constant,
/* clang-format on */

enum { FEATURE_TABLE(FEATURE_NUMBER) FEATURE_COUNT };
enum feature { FEATURE_TABLE(FEATURE_BIT) FEATURE_END = 1 << FEATURE_COUNT };

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

typedef struct cpuid (*cpuid_source)(const void *from, uint32_t leaf, uint32_t subleaf);

#define LOW_POWER_CORE "LP-E-core" /* an E-core without the level 3 cache */

struct cpu {
    uint32_t features;
    uint32_t spec_ctrl_bits; /* the bits of SPEC_CTRL that exist */
    uint32_t family, model, stepping;
    uint32_t return_stack; /* its entries, where the CPU says; else 0 */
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
