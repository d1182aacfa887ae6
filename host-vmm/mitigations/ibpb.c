/* IBPB is privileged, so userspace has the kernel issue it. */
#include "host-vmm/mitigations/mitigation.h"

static int resolve(struct mitigation *mitigation, const struct setting *setting,
                   struct error *error)
{
    /* The msr route taints the kernel, so it is never tried unless named. */
    const enum route_kind unprivileged[] = {ROUTE_KVM, ROUTE_PRCTL, ROUTE_NONE};
    const enum route_kind named[] = {setting->ibpb_route, ROUTE_NONE};
    return route_choose(mitigation, "ibpb", MSR_PRED_CMD,
                        setting->ibpb_route ? named : unprivileged, setting, error);
}

MITIGATION_TYPE(.name = "ibpb", .summary = "indirect branch prediction barrier", .by_default = true,
                .resolve = resolve);
