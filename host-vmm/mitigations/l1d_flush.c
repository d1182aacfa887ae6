/* KVM writes FLUSH_CMD for a VMM that sets it (Linux 6.4). */
#include "host-vmm/mitigations/mitigation.h"

static int resolve(struct mitigation *mitigation, const struct setting *setting,
                   struct error *error)
{
    (void)error;
    mitigation->routes[0] = ROUTE_KVM;
    barrier_adopt(mitigation, "l1d-flush", MSR_FLUSH_CMD, setting);
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "l1d-flush", .summary = "L1 data cache flush (L1TF)", .by_default = true,
                .resolve = resolve);
