/* Makes mitigations of the built-in sequences (lib/method/catalogue.h). */
#include "host-vmm/mitigations/mitigation.h"

void use_sequence(struct mitigation *mitigation, const struct sequence *sequence,
                  const struct environment *env)
{
    mitigation->action.code = sequence->code;
    mitigation->flags = sequence->flags;
    mitigation->needs = sequence->needs;
    mitigation->probe = sequence->probe;
    /* Until the guest has written the MSR, KVM traps it, and the row would time an exit. */
    if (sequence->needs & FEATURE_SPEC_CTRL) {
        mitigation->action.config.writes_spec_ctrl = true;
        mitigation->control.config.writes_spec_ctrl = true;
    }
    if (sequence_is_idle(sequence, &env->host.cpu)) {
        remark(&mitigation->note, "%s", sequence->idle_note);
        if (sequence->idle_unless & FEATURE_VERW_CLEARS)
            mitigation->stands_for = CLEARS_NOTHING;
    } else if (same_text(mitigation->name, "bhb-short") &&
               env->host.cpu.features & FEATURE_BHI_CTRL) {
        remark(&mitigation->note, "too short for this CPU: one with BHI_CTRL needs the long loop");
    }
}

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

static int resolve_auto(struct mitigation *mitigation, const struct environment *env,
                        struct error *error)
{
    mitigation->stands_for = name_of_auto(env->host.cpu.features);
    if (!mitigation->stands_for)
        return FAIL(error, STATUS_UNAVAILABLE, NO_AUTO);
    TRY(mitigation_resolve_as(mitigation, mitigation->stands_for, env, error));
    remark(&mitigation->note, "stands for %s on this CPU", mitigation->stands_for);
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "auto", .summary = "what the VMSCAPE series would pick on this CPU",
                .resolve = resolve_auto);
