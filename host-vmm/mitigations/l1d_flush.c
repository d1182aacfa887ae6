/* The flush of the L1 data cache, which KVM does for a VMM that sets FLUSH_CMD (Linux 6.4). */
#include "host-vmm/mitigations/mitigation.h"

static int resolve_flush(struct mitigation *mitigation, const struct environment *env)
{
    mitigation->routes[0] = ROUTE_KVM;
    use_barrier(mitigation, "l1d-flush", MSR_FLUSH_CMD, env);
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "l1d-flush", .summary = "L1 data cache flush (L1TF)", .by_default = true,
                .resolve = resolve_flush);
