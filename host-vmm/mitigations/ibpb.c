/* IBPB is privileged, so userspace has the kernel issue it. */
#include "host-vmm/mitigations/mitigation.h"

static int resolve(struct mitigation *mitigation, const struct setting *setting,
                   struct error *error)
{
    (void)error;
    if (setting->ibpb_route) {
        mitigation->routes[0] = setting->ibpb_route;
    } else {
        /* The msr route taints the kernel, so it is never tried unless named. */
        mitigation->routes[0] = setting->uses_kvm ? ROUTE_KVM : ROUTE_PRCTL;
        mitigation->routes[1] = setting->uses_kvm ? ROUTE_PRCTL : ROUTE_KVM;
    }
    barrier_adopt(mitigation, "ibpb", MSR_PRED_CMD, setting);
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "ibpb", .summary = "indirect branch prediction barrier", .by_default = true,
                .resolve = resolve);
