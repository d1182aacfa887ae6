/* KVM writes FLUSH_CMD for a VMM that sets it (Linux 6.4). */
#include "host-vmm/mitigations/mitigation.h"

static int resolve(struct mitigation *mitigation, const struct setting *setting,
                   struct error *error)
{
    const enum route_kind routes[] = {ROUTE_KVM, ROUTE_NONE};
    return route_choose(mitigation, "l1d-flush", MSR_FLUSH_CMD, routes, setting, error);
}

MITIGATION_TYPE(.name = "l1d-flush", .summary = "L1 data cache flush (L1TF)", .by_default = true,
                .resolve = resolve);
