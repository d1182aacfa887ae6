/* Linux's whole exit path runs only in the boot image. Here its steps can be listed. */
#include "host-vmm/mitigations/mitigation.h"

static int resolve(struct mitigation *mitigation, const struct environment *env,
                   struct error *error)
{
    const struct host *host = &env->host;
    uint64_t capabilities;

    /* KVM passes on every bit that the choice depends on. */
    if (msr_read(host, host->number, MSR_ARCH_CAPABILITIES, &capabilities, error))
        capabilities = env->guest_capabilities;
    mitigation->profile =
        profile_for(&host->cpu, host->cpu.features & FEATURE_ARCH_CAPABILITIES ? capabilities : 0);
    return FAIL(error, STATUS_UNAVAILABLE, "it runs at the host site, on bare metal (make iso)");
}

MITIGATION_TYPE(.name = "linux",
                .summary = "the steps that Linux runs around each exit on this CPU",
                .resolve = resolve);
