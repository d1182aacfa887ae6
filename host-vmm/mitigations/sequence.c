/* Makes a mitigation of a file in asm/sequences. */
#include <string.h>

#include "host-vmm/base/text.h"
#include "host-vmm/mitigations/mitigation.h"

void sequence_adopt(struct mitigation *mitigation, const struct sequence *sequence,
                    const struct setting *setting)
{
    mitigation->action.code = sequence->code;
    mitigation->flags = sequence->flags;
    mitigation->probe = sequence->probe;
    if (sequence->idle_unless & ~setting->host.cpu.features)
        APPEND(mitigation->note, "; ", "%s", sequence->idle_note);
    else if (strcmp(mitigation->name, "bhb-short") == 0 &&
             setting->host.cpu.features & FEATURE_BHI_CTRL)
        APPEND(mitigation->note, "; ",
               "too short for this CPU: one with BHI_CTRL needs the long loop");
}

int sequence_resolve(struct mitigation *mitigation, const struct sequence *sequence,
                     const struct setting *setting, struct error *error)
{
    bool in_guest = setting->site == SITE_GUEST;
    uint32_t missing = sequence->needs & ~setting->host.cpu.features;
    sequence_adopt(mitigation, sequence, setting);
    if (sequence->flags & SEQUENCE_BARE_METAL)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "KVM gives guests no such MSR; it runs on bare metal (make iso)");
    if (missing)
        return FAIL(error, STATUS_UNAVAILABLE, "the CPU has no %s", feature_name(missing));
    if (sequence->flags & SEQUENCE_RING0 && !in_guest)
        return FAIL(error, STATUS_UNAVAILABLE, "it needs ring 0; add --site=guest");
    if (in_guest && (missing = sequence->needs & ~setting->guest.features))
        return FAIL(error, STATUS_UNAVAILABLE, "this KVM gives guests no %s",
                    feature_name(missing));
    if (sequence->flags & SEQUENCE_UNBALANCED && !in_guest && setting->host.shadow_stack)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "its unmatched CALLs would fault under this process's CET shadow stack; use "
                    "--site=guest");
    /* Until the guest has written the MSR, KVM traps it, and the row would time an exit. */
    if (sequence->needs & FEATURE_SPEC_CTRL)
        mitigation->action.config.writes_spec_ctrl = mitigation->control.config.writes_spec_ctrl =
            true;
    TRY(trial_run(mitigation, setting, error));
    if (!(sequence->flags & SEQUENCE_GATED))
        return STATUS_OK;
    TRY(trial_effect(mitigation, setting, error));
    return effect_gate(mitigation, setting, error);
}
