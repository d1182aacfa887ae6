/* Follows the SDM, volume 3, on power management, and AMD's manual, volume 2. */
#include "lib/method/clock_request.h"

enum {
    MSR_PLATFORM_INFO = 0xce,
    MSR_PERF_CTL = 0x199,
    MSR_TURBO_RATIO_LIMIT = 0x1ad,
    MSR_PM_ENABLE = 0x770,
    MSR_HWP_CAPABILITIES = 0x771,
    MSR_HWP_REQUEST = 0x774,
};
#define MSR_PSTATE_CONTROL 0xc0010062
#define MSR_CPPC_CAPABILITIES 0xc00102b0
#define MSR_CPPC_ENABLE 0xc00102b1
#define MSR_CPPC_REQUEST 0xc00102b3
enum {
    HAS_SPEEDSTEP = 1 << 7,
    HAS_TURBO = 1 << 1,
    HAS_HWP = 1 << 7,
    HAS_PSTATES = 1 << 7,
    HAS_CPPC = 1 << 27
};

/* The lowest and the highest level are both this one, and the preference is for performance. */
static uint64_t only_level(uint64_t level)
{
    return level | level << 8;
}

/* Only a reset turns HWP or CPPC off again, so each is used only if the firmware turned it on. */
struct msr_write clock_request(const struct cpu *cpu, cpuid_source cpuid,
                               uint64_t (*read_msr)(uint32_t index))
{
    if (cpu->features & FEATURE_HYPERVISOR)
        return (struct msr_write){0, 0};
    if (cpu->features & FEATURE_AMD) {
        if (cpuid(NULL, 0x80000008, 0).ebx & HAS_CPPC && read_msr(MSR_CPPC_ENABLE) & 1)
            return (struct msr_write){MSR_CPPC_REQUEST,
                                      only_level(read_msr(MSR_CPPC_CAPABILITIES) >> 24 & 255)};
        return (struct msr_write){
            cpuid(NULL, 0x80000007, 0).edx & HAS_PSTATES ? MSR_PSTATE_CONTROL : 0, 0};
    }
    uint32_t power = cpuid(NULL, 6, 0).eax;
    if (power & HAS_HWP && read_msr(MSR_PM_ENABLE) & 1)
        return (struct msr_write){MSR_HWP_REQUEST,
                                  only_level(read_msr(MSR_HWP_CAPABILITIES) & 255)};
    uint64_t turbo = power & HAS_TURBO ? read_msr(MSR_TURBO_RATIO_LIMIT) & 255 : 0;
    uint64_t ratio = MOST(turbo, read_msr(MSR_PLATFORM_INFO) >> 8 & 255);
    if (!(cpuid(NULL, 1, 0).ecx & HAS_SPEEDSTEP) || !ratio)
        return (struct msr_write){0, 0};
    return (struct msr_write){MSR_PERF_CTL, (read_msr(MSR_PERF_CTL) & ~0xff00ULL) | ratio << 8};
}
