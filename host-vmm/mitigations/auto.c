/* The mitigation that the VMSCAPE series would choose for this CPU. */
#include "host-vmm/mitigations/mitigation.h"

static int resolve_auto(struct mitigation *mitigation, const struct environment *env)
{
    mitigation->stands_for = name_of_auto(env->host.cpu.features);
    if (!mitigation->stands_for)
        return UNAVAILABLE(NO_AUTO);
    TRY(mitigation_resolve_as(mitigation, mitigation->stands_for, env));
    remark(&mitigation->note, "stands for %s on this CPU", mitigation->stands_for);
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "auto", .summary = "what the VMSCAPE series would pick on this CPU",
                .resolve = resolve_auto);
