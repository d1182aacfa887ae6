/* IBPB is privileged, so userspace has the kernel issue it. */
#include "host-vmm/mitigations/mitigation.h"

static int resolve_ibpb(struct mitigation *mitigation, const struct environment *env)
{
    if (env->ibpb_route) {
        mitigation->routes[0] = env->ibpb_route;
    } else {
        /* The msr route taints the kernel, so it is never tried unless named. */
        mitigation->routes[0] = env->uses_kvm ? ROUTE_KVM : ROUTE_PRCTL;
        mitigation->routes[1] = env->uses_kvm ? ROUTE_PRCTL : ROUTE_KVM;
    }
    use_barrier(mitigation, "ibpb", MSR_PRED_CMD, env);
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "ibpb", .summary = "indirect branch prediction barrier", .by_default = true,
                .resolve = resolve_ibpb);
