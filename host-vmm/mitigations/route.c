/* The routes by which userspace gets a barrier. */
#include <linux/kvm.h>
#include <sys/syscall.h>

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

const char *route_name(enum route_kind kind)
{
    return names[kind].name;
}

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

static int describe_prctl(struct mitigation *mitigation, const struct host *host)
{
    /* In always-on mode the call succeeds and does nothing. */
    int mode = prctl(PR_GET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, 0, 0, 0);
    if (mode < 0 || !((unsigned long)mode & PR_SPEC_PRCTL))
        return UNAVAILABLE(
            "the kernel offers no per-task control (spectre_v2 lacks 'IBPB: conditional')");
    mitigation->leaves_stibp =
        strstr(host_vulnerability(host, "spectre_v2"), "STIBP: conditional") != NULL;
    if (mitigation->leaves_stibp)
        remark(&mitigation->note,
               "this route also turns STIBP on until the end of each block, which the induced cost "
               "includes");
    return STATUS_OK;
}

/*
 * srso_select_mitigation() has the kernel issue the lighter SBPB where it runs nothing against
 * Inception and the CPU has that. On Zen 3 and 4 a microcode update adds it, which only a
 * hypervisor then shows in CPUID.
 */
static bool kernel_issues_sbpb(const struct host *host)
{
    const char *srso = host_vulnerability(host, "spec_rstack_overflow");
    bool has_it = host->cpu.features & FEATURE_SBPB || (!host->nested && host->cpu.family >= 0x19);

    return has_it && (same_text(srso, "Not affected") || same_text(srso, "Vulnerable"));
}

/* On AMD, the kernel's own barrier need not be the bare write of 1 that we time. */
static void compare_with_kernels(struct mitigation *mitigation, enum route_kind kind,
                                 const struct host *host)
{
    if (!(host->cpu.features & FEATURE_AMD) || mitigation->msr != MSR_PRED_CMD)
        return;
    if (kernel_issues_sbpb(host) && kind == ROUTE_PRCTL)
        mitigation->stands_for = "sbpb";
    else if (kernel_issues_sbpb(host))
        remark(&mitigation->note,
               "this is a full IBPB, where the kernel's own barrier is the lighter SBPB");
    if (!(host->cpu.features & FEATURE_IBPB_RET))
        remark(&mitigation->note,
               "this CPU lacks IBPB_RET, so recent kernels add an rsb-fill to their own barrier");
}

int use_route(struct mitigation *mitigation, enum route_kind kind, const struct environment *env)
{
    const struct host *host = &env->host;

    if (kind == ROUTE_KVM && env->no_kvm)
        return UNAVAILABLE(NEEDS_KVM);
    mitigation->control_name = names[kind].control;
    mitigation->action.route = build(kind, mitigation->msr, true);
    mitigation->control.route = build(kind, mitigation->msr, false);
    compare_with_kernels(mitigation, kind, host);
    return kind == ROUTE_PRCTL ? describe_prctl(mitigation, host) : STATUS_OK;
}

void use_barrier(struct mitigation *mitigation, const char *sequence, uint32_t msr,
                 const struct environment *env)
{
    use_sequence(mitigation, sequence_find(sequence), env);
    if (env->site->offers & OFFERS_RING0)
        return;
    struct code call = {route_call, (uint32_t)(route_call_end - route_call), 0, 64};
    mitigation->kind = MITIGATION_ROUTE;
    mitigation->flags &= ~(uint32_t)SEQUENCE_RING0;
    mitigation->msr = msr;
    mitigation->action.code = call;
    mitigation->control.code = call;
}
