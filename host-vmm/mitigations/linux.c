/* Linux's whole exit path runs only in the boot image. Here its steps can be listed. */
#include "host-vmm/mitigations/mitigation.h"

#define ELSEWHERE "it runs at the host site, on bare metal (make iso)"

static int resolve(struct mitigation *mitigation, const struct environment *env)
{
    const struct host *host = &env->host;
    uint64_t capabilities;

    /* KVM passes on every bit that the choice depends on. */
    bool is_unread = msr_read(host, host->number, MSR_ARCH_CAPABILITIES, &capabilities);
    if (is_unread)
        capabilities = env->guest_capabilities;
    /* To Linux, 0 would mean a CPU with every flaw. */
    if (is_unread && !capabilities && host->cpu.features & FEATURE_ARCH_CAPABILITIES)
        return UNAVAILABLE(ELSEWHERE ". Its steps are unknown, because reading ARCH_CAPABILITIES "
                                     "needs KVM or the msr device");
    struct firmware_state firmware = {
        .capabilities = host->cpu.features & FEATURE_ARCH_CAPABILITIES ? capabilities : 0,
        .has_rmp = same_text(property_find(&host->kvm_parameters, "kvm_amd.sev_snp"), "Y")};
    parse_unsigned(host->microcode, &firmware.microcode);
    mitigation->profile = profile_for(&host->cpu, firmware);
    if (mitigation->profile.warning)
        return UNAVAILABLE(ELSEWHERE ". %.*s", (int)strlen(mitigation->profile.warning) - 1,
                           mitigation->profile.warning);
    return UNAVAILABLE(ELSEWHERE);
}

MITIGATION_TYPE(.name = "linux",
                .summary = "the steps that Linux runs around each exit on this CPU",
                .resolve = resolve);
