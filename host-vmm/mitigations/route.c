/* Builds the routes by which userspace gets a barrier, and picks one that demonstrably works. */
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "host-vmm/base/text.h"
#include "host-vmm/mitigations/mitigation.h"

/* route_call.asm */
extern const uint8_t route_call[], route_call_end[];

static const struct {
    const char *name, *control;
} names[] = {
    [ROUTE_KVM] = {"kvm", "KVM_SET_MSRS of 0"},
    [ROUTE_PRCTL] = {"prctl", "PR_SPEC_ENABLE"},
    [ROUTE_MSR] = {"msr", "an msr device write of 0"},
};

/* With on false, the same call without the command: the control. */
static struct route build(enum route_kind kind, uint32_t msr, bool on)
{
    switch (kind) {
    case ROUTE_KVM: /* the payload is a struct kvm_msrs with one entry */
        return (struct route){.kind = kind,
                              .number = SYS_ioctl,
                              .arguments = {0, KVM_SET_MSRS},
                              .expected = 1,
                              .payload = {1, msr, on}};
    case ROUTE_MSR:
        return (struct route){.kind = kind,
                              .number = SYS_pwrite64,
                              .arguments = {0, 0, 8, msr},
                              .expected = 8,
                              .payload = {on}};
    default:
        return (struct route){.kind = kind,
                              .number = SYS_prctl,
                              .arguments = {PR_SET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH,
                                            on ? PR_SPEC_DISABLE : PR_SPEC_ENABLE}};
    }
}

static int vet_prctl(struct mitigation *mitigation, const struct host *host, struct error *error)
{
    /* In always-on mode the call succeeds and does nothing. */
    int mode = prctl(PR_GET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, 0, 0, 0);
    if (mode < 0 || !((unsigned long)mode & PR_SPEC_PRCTL))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "the kernel offers no per-task control (spectre_v2 lacks 'IBPB: conditional')");
    if (strstr(host_vulnerability(host, "spectre_v2"), "STIBP: conditional"))
        APPEND(mitigation->note, "; ",
               "this route also turns STIBP on until the end of each block, which the induced cost "
               "includes");
    const char *srso = host_vulnerability(host, "spec_rstack_overflow");
    if (host->cpu.features & FEATURE_AMD && host->cpu.family >= 0x19 &&
        !starts_with(srso, "Mitigation"))
        APPEND(mitigation->note, "; ", "the kernel may issue the lighter SBPB here");
    return STATUS_OK;
}

static int try_route(struct mitigation *mitigation, enum route_kind kind, uint32_t msr,
                     const struct setting *setting, struct error *error)
{
    mitigation->route_name = names[kind].name;
    mitigation->control_name = names[kind].control;
    mitigation->action.route = build(kind, msr, true);
    mitigation->control.route = build(kind, msr, false);
    if (kind == ROUTE_PRCTL)
        TRY(vet_prctl(mitigation, &setting->host, error));
    TRY(trial_effect(mitigation, setting, error));
    return effect_gate(mitigation, setting, error);
}

int route_choose(struct mitigation *mitigation, const char *sequence, uint32_t msr,
                 const enum route_kind *kinds, const struct setting *setting, struct error *error)
{
    const struct sequence *bare = sequence_find(sequence);
    if (setting->site == SITE_GUEST)
        return sequence_resolve(mitigation, bare, setting, error);

    char reasons[sizeof(mitigation->reason)] = "";
    uint32_t missing = bare->needs & ~setting->host.cpu.features;
    mitigation->kind = MITIGATION_ROUTE;
    mitigation->probe = bare->probe;
    mitigation->action.code = mitigation->control.code =
        (struct code){route_call, (uint32_t)(route_call_end - route_call), 0, 64};
    if (missing)
        APPEND(reasons, "", "the CPU has no %s", feature_name(missing));
    /* On silicon the effect check decides; an emulator has only CPUID to go by. */
    if (missing && (setting->host.emulated || kinds[0] == ROUTE_MSR) && !setting->unverified)
        return FAIL(error, STATUS_UNAVAILABLE, "%s", reasons);

    const struct mitigation fresh = *mitigation;
    bool found = false;
    for (; *kinds != ROUTE_NONE && !(found && !mitigation->unverified); kinds++) {
        struct mitigation candidate = fresh;
        int status = try_route(&candidate, *kinds, msr, setting, error);
        if (status == STATUS_UNAVAILABLE)
            APPEND(reasons, "; ", "%s route: %s", names[*kinds].name, error->text);
        else if (status)
            return status;
        /* A route without a figure is kept too, for `verify` to show its measurements. */
        if (found ? !status && !candidate.unverified : !status || candidate.checked)
            *mitigation = candidate;
        found |= !status;
    }
    if (found)
        return STATUS_OK;
    return FAIL(error, STATUS_UNAVAILABLE, "%s%s", reasons,
                mitigation->checked && !missing ? "; --unverified times it anyway" : "");
}
