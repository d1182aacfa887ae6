/* Decodes CPUID. Bit positions are those of the Intel SDM and the AMD APM. */
#include "lib/method/cpu.h"

enum { EAX, EBX, ECX, EDX };

static const struct {
    uint32_t leaf, subleaf, reg, bit, features, spec_ctrl_bits;
} enumeration[] = {
    {1, 0, ECX, 31, FEATURE_HYPERVISOR, 0},
    {7, 0, EBX, 11, FEATURE_RTM, 0},
    {7, 0, EDX, 10, FEATURE_VERW_CLEARS, 0},
    {7, 0, EDX, 11, FEATURE_RTM, 0}, /* RTM_ALWAYS_ABORT */
    {7, 0, EDX, 13, FEATURE_RTM, 0}, /* TSX_FORCE_ABORT */
    {7, 0, EDX, 15, FEATURE_HYBRID, 0},
    {7, 0, EDX, 26, FEATURE_IBPB, SPEC_CTRL_IBRS},
    {7, 0, EDX, 27, 0, SPEC_CTRL_STIBP},
    {7, 0, EDX, 28, FEATURE_FLUSH_L1D, 0},
    {7, 0, EDX, 29, FEATURE_ARCH_CAPABILITIES, 0},
    {7, 0, EDX, 31, 0, SPEC_CTRL_SSBD},
    {7, 2, EDX, 0, 0, 1 << 7},                  /* PSFD */
    {7, 2, EDX, 1, 0, 3 << 3},                  /* IPRED_DIS_U and _S */
    {7, 2, EDX, 2, FEATURE_RRSBA_CTRL, 3 << 5}, /* RRSBA_DIS_U and _S */
    {7, 2, EDX, 3, 0, 1 << 8},                  /* DDPD_U */
    {7, 2, EDX, 4, FEATURE_BHI_CTRL, SPEC_CTRL_BHI_DIS_S},
    {0x80000001, 0, EDX, 27, FEATURE_RDTSCP, 0},
    {0x80000007, 0, EDX, 8, FEATURE_INVARIANT_TSC, 0},
    {0x80000008, 0, EBX, 12, FEATURE_IBPB, 0},
    {0x80000008, 0, EBX, 14, 0, SPEC_CTRL_IBRS},
    {0x80000008, 0, EBX, 15, 0, SPEC_CTRL_STIBP},
    {0x80000008, 0, EBX, 17, FEATURE_STIBP_ALWAYS_ON, 0},
    {0x80000008, 0, EBX, 24, 0, SPEC_CTRL_SSBD},
    {0x80000008, 0, EBX, 28, 0, 1 << 7}, /* PSFD */
    {0x80000008, 0, EBX, 29, FEATURE_BTC_NO, 0},
    {0x80000008, 0, EBX, 30, FEATURE_IBPB_RET, 0},
    {0x8000000a, 0, EDX, 20, FEATURE_V_SPEC_CTRL, 0},
    {0x80000021, 0, EAX, 2, FEATURE_LFENCE_SERIALISES, 0},
    {0x80000021, 0, EAX, 5, FEATURE_VERW_CLEARS, 0},
    {0x80000021, 0, EAX, 8, FEATURE_AUTO_IBRS, 0},
    {0x80000021, 0, EAX, 27, FEATURE_SBPB, 0},
    {0x80000021, 0, EAX, 29, FEATURE_SRSO_NO, 0},
    {0x80000021, 0, EAX, 30, FEATURE_SRSO_USER_KERNEL_NO, 0},
    {0x80000021, 0, EAX, 31, FEATURE_BP_SPEC_REDUCE, 0},
    {0x80000021, 0, ECX, 1, FEATURE_TSA_SQ_NO, 0},
    {0x80000021, 0, ECX, 2, FEATURE_TSA_L1_NO, 0},
    {0x80000021, 0, ECX, 7, FEATURE_TSA_FILL_NO, 0},
    {0x80000021, 0, ECX, 8, FEATURE_BTB_CTX_ISOLATION, 0},
};

struct cpuid cpuid_native(UNUSED const void *unused, uint32_t leaf, uint32_t subleaf)
{
    struct cpuid r;
    __asm__ volatile("cpuid"
                     : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx)
                     : "a"(leaf), "c"(subleaf));
    return r;
}

/* Past its last leaf an Intel CPU repeats another leaf's data instead of giving zeros. */
static struct cpuid read_leaf(cpuid_source source, const void *from, uint32_t leaf,
                              uint32_t subleaf)
{
    if (source(from, leaf & 0x80000000, 0).eax < leaf)
        return (struct cpuid){0};
    return source(from, leaf, subleaf);
}

static uint32_t last_cache_level(cpuid_source source, const void *from)
{
    uint32_t level = 0;

    for (uint32_t i = 0; i < 8 && read_leaf(source, from, 4, i).eax & 31; i++)
        level = MOST(level, read_leaf(source, from, 4, i).eax >> 5 & 7);
    return level;
}

void cpu_describe(struct cpu *cpu, cpuid_source source, const void *from)
{
    *cpu = (struct cpu){.core_type = ""};
    uint32_t vendor = source(from, 0, 0).ebx;
    if (vendor == 0x756e6547) /* "Genu" */
        cpu->features |= FEATURE_INTEL;
    if (vendor == 0x68747541 || vendor == 0x6f677948) /* "Auth", "Hygo" */
        cpu->features |= FEATURE_AMD;
    if (source(from, 0x40000000, 0).ebx == 0x54474354) /* "TCGT" */
        cpu->features |= FEATURE_TCG;

    for (size_t i = 0; i < COUNT(enumeration); i++) {
        struct cpuid r = read_leaf(source, from, enumeration[i].leaf, enumeration[i].subleaf);
        const uint32_t regs[] = {r.eax, r.ebx, r.ecx, r.edx};
        if (regs[enumeration[i].reg] & BIT(enumeration[i].bit)) {
            cpu->features |= enumeration[i].features;
            cpu->spec_ctrl_bits |= enumeration[i].spec_ctrl_bits;
        }
    }
    if (cpu->spec_ctrl_bits)
        cpu->features |= FEATURE_SPEC_CTRL;

    uint32_t signature = source(from, 1, 0).eax;
    uint32_t family = signature >> 8 & 15;
    cpu->family = family == 15 ? family + (signature >> 20 & 255) : family;
    cpu->model = (signature >> 4 & 15) | (family >= 6 ? signature >> 12 & 0xf0 : 0);
    cpu->stepping = signature & 15;
    /* AMD gives it in units of eight. */
    cpu->return_stack = 8 * (read_leaf(source, from, 0x80000021, 0).ebx >> 16 & 255);

    uint32_t core = read_leaf(source, from, 0x1a, 0).eax >> 24;
    if (core == 0x20 || core == 0x40)
        cpu->core_type = core == 0x20 ? "E-core" : "P-core";
    if (core == 0x20 && cpu->features & FEATURE_HYBRID && last_cache_level(source, from) == 2)
        cpu->core_type = LOW_POWER_CORE;
}

#define FEATURE_NAME(constant, name) name,

const char *feature_name(uint32_t features)
{
    static const char *const names[] = {FEATURE_TABLE(FEATURE_NAME)};
    return names[__builtin_ctz(features)];
}

const char *exception_name(uint64_t vector)
{
    static const char *const names[] = {
        [0] = " (#DE)",  [3] = " (#BP)",  [6] = " (#UD)",
        [13] = " (#GP)", [14] = " (#PF)", [18] = " (a machine check)"};
    return vector < COUNT(names) && names[vector] ? names[vector] : "";
}

bool cpu_is_emulated(const struct cpu *cpu)
{
    if (cpu->features & FEATURE_TCG)
        return true;
    /* A dependent multiply takes three adds' time on silicon, and one add's under Bochs. */
    uint64_t adds = UINT64_MAX, multiplies = UINT64_MAX, x = 3;
    for (int i = 0; i < 16; i++) {
        uint64_t start = fenced_tsc();
        __asm__ volatile(".rept 500; add %0, %0; .endr" : "+r"(x));
        uint64_t middle = fenced_tsc();
        __asm__ volatile(".rept 500; imul %0, %0; .endr" : "+r"(x));
        uint64_t end = fenced_tsc();
        adds = LEAST(adds, middle - start);
        multiplies = LEAST(multiplies, end - middle);
    }
    return multiplies * 4 < adds * 5;
}
