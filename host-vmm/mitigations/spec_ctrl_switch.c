/* A guest SPEC_CTRL that differs from the host's makes KVM write the MSR at each entry and exit. */
#include "host-vmm/mitigations/mitigation.h"

static int resolve(struct mitigation *mitigation, const struct environment *env)
{
    uint32_t bits = env->guest.spec_ctrl_bits;
    uint64_t own, other;
    enum spec_ctrl_source source = host_spec_ctrl(&env->host, &own);
    if (env->no_kvm)
        return UNAVAILABLE(NEEDS_KVM);
    if (!bits)
        return UNAVAILABLE("this KVM gives guests no SPEC_CTRL");
    if (source == SPEC_CTRL_UNKNOWN)
        return UNAVAILABLE(SPEC_CTRL_IS_UNKNOWN);
    if (env->config.writes_spec_ctrl && env->config.spec_ctrl != own)
        other = env->config.spec_ctrl;
    else if (own)
        other = 0;
    else /* the bit least likely to slow the guest's own loop */
        other = bits & SPEC_CTRL_STIBP ? SPEC_CTRL_STIBP : bits & -bits;

    mitigation->kind = MITIGATION_CONFIG;
    mitigation->control_name = "a guest with the host's SPEC_CTRL";
    mitigation->action.config = (struct guest_config){.writes_spec_ctrl = true, .spec_ctrl = other};
    mitigation->control.config = (struct guest_config){.writes_spec_ctrl = true, .spec_ctrl = own};
    remark(&mitigation->note, "guest SPEC_CTRL 0x%lx against the host's 0x%lx (%s)", other, own,
           source == SPEC_CTRL_READ
               ? "read from the msr device"
               : "inferred from sysfs; run as root with the msr module to read it");
    if (env->host.cpu.features & FEATURE_V_SPEC_CTRL)
        remark(&mitigation->note,
               "this CPU switches SPEC_CTRL itself (V_SPEC_CTRL), so KVM writes no MSR here");
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "spec-ctrl-switch",
                .summary = "a guest SPEC_CTRL that differs from the host's", .by_default = true,
                .resolve = resolve);
