/* The sequences whose names hold their counts: bhb:OUTERxINNER and delay:N. */
#include "host-vmm/mitigations/mitigation.h"

static int use_counts(struct mitigation *mitigation, const struct name *name,
                      const struct environment *env)
{
    mitigation->owned = allocate(pairing_room(name), 1);
    struct pairing pairing = pairing_with_counts(name, mitigation->owned);
    use_sequence(mitigation, &pairing.own, env);
    mitigation->control.code = pairing.control.code;
    mitigation->control_name = pairing.control.name;
    return STATUS_OK;
}

static bool names_loop(const char *name)
{
    return starts_with(name, "bhb:");
}

static int resolve_loop(struct mitigation *mitigation, const struct environment *env,
                        struct error *error)
{
    struct name name = name_parse(mitigation->name);
    if (!name.is_valid || name.outer.first < name.outer.last || name.inner.first < name.inner.last)
        return FAIL(error, STATUS_USAGE,
                    "bad loop counts in '%s'; write bhb:OUTERxINNER with each from 1 to %d, as in "
                    "bhb:12x7, and in a sweep the lower count first, as in bhb:1..16x7",
                    mitigation->name, MAX_LOOP_COUNT);
    return use_counts(mitigation, &name, env);
}

MITIGATION_TYPE(.name = "bhb:OUTERxINNER",
                .summary = "BHB clear with your counts; bhb:1..16x7 sweeps", .matches = names_loop,
                .resolve = resolve_loop);

static bool names_delay(const char *name)
{
    return starts_with(name, "delay:");
}

static int resolve_delay(struct mitigation *mitigation, const struct environment *env,
                         struct error *error)
{
    struct name name = name_parse(mitigation->name);
    if (!name.is_valid)
        return FAIL(error, STATUS_USAGE, "bad count in '%s'; write delay:N with N from 0 to %d",
                    mitigation->name, MAX_ADDS);
    return use_counts(mitigation, &name, env);
}

MITIGATION_TYPE(.name = "delay:N", .summary = "calibration: N dependent adds between fences",
                .matches = names_delay, .resolve = resolve_delay);
