/* delay:N is a known cost of N core cycles. */
#include "host-vmm/mitigations/mitigation.h"

static bool names_delay(const char *name)
{
    return starts_with(name, "delay:");
}

static int resolve_delay(struct mitigation *mitigation, const struct environment *env)
{
    struct name name = name_parse(mitigation->name);
    if (!name.is_valid)
        return REFUSE("bad count in '%s'; write delay:N with N from 0 to %d", mitigation->name,
                      MAX_ADDS);
    return use_counts(mitigation, &name, env);
}

MITIGATION_TYPE(.name = "delay:N", .summary = "calibration: N dependent adds between fences",
                .matches = names_delay, .resolve = resolve_delay);
