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

int use_counts(struct mitigation *mitigation, const struct name *name,
               const struct environment *env)
{
    struct pairing pairing = pairing_with_counts(name, allocate(pairing_room(name), 1));
    use_sequence(mitigation, &pairing.own, env);
    mitigation->control.code = pairing.control.code;
    mitigation->control_name = pairing.control.name;
    return STATUS_OK;
}
