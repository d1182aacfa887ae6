/* The VMSCAPE series' choice: the unfenced long loop given BHI_CTRL, else IBPB, else nothing. */
#include "host-vmm/mitigations/mitigation.h"

static int resolve(struct mitigation *mitigation, const struct environment *env,
                   struct error *error)
{
    uint32_t features = env->host.cpu.features;
    if (!(features & (FEATURE_BHI_CTRL | FEATURE_IBPB)))
        return FAIL(
            error, STATUS_UNAVAILABLE,
            "the CPU has neither BHI_CTRL nor IBPB, so the VMSCAPE series would pick nothing");
    mitigation->stands_for = features & FEATURE_BHI_CTRL ? "bhb-long-nofence" : "ibpb";
    TRY(mitigation_resolve_as(mitigation, mitigation->stands_for, env, error));
    remark(&mitigation->note, "stands for %s on this CPU", mitigation->stands_for);
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "auto", .summary = "what the VMSCAPE series would pick on this CPU",
                .resolve = resolve);
