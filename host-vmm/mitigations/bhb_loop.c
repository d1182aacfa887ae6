/* bhb:OUTERxINNER is the BHB clear with the user's counts. */
#include "host-vmm/mitigations/mitigation.h"

static bool names_loop(const char *name)
{
    return starts_with(name, "bhb:");
}

static int resolve_loop(struct mitigation *mitigation, const struct environment *env)
{
    struct name name = name_parse(mitigation->name);
    if (!name.is_valid || name.outer.first < name.outer.last || name.inner.first < name.inner.last)
        return REFUSE("bad loop counts in '%s'; write bhb:OUTERxINNER with each from 1 to %d, as "
                      "in bhb:12x7, and in a sweep the lower count first, as in bhb:1..16x7",
                      mitigation->name, MAX_LOOP_COUNT);
    return use_counts(mitigation, &name, env);
}

MITIGATION_TYPE(.name = "bhb:OUTERxINNER",
                .summary = "BHB clear with your counts; bhb:1..16x7 sweeps", .matches = names_loop,
                .resolve = resolve_loop);
