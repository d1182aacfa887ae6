/* Hiding FB_CLEAR from a guest makes KVM set FB_CLEAR_DIS on every entry, for cheaper VERWs. */
#include "host-vmm/mitigations/mitigation.h"

/* KVM leaves the bit alone for a guest that is told it is immune to everything VERW is for. */
enum { CAPABILITY_FBSDP_NO = 1 << 14 };

static bool affected(const struct host *host, const char *name)
{
    const char *state = host_vulnerability(host, name);
    return state[0] && !starts_with(state, "Not affected");
}

const char *fb_clear_obstacle(const struct environment *env)
{
    const struct host *host = &env->host;
    uint64_t raw;
    if (!(host->cpu.features & FEATURE_INTEL))
        return "only Intel CPUs have FB_CLEAR_DIS";
    /* KVM hides this bit. Without the msr device, the saving per VERW is the evidence instead. */
    if (!(host->cpu.features & FEATURE_ARCH_CAPABILITIES) ||
        (QUIETLY(msr_read(host, host->number, MSR_ARCH_CAPABILITIES, &raw)) == STATUS_OK &&
         !(raw & CAPABILITY_FB_CLEAR_CTRL)))
        return "the CPU has no FB_CLEAR_CTRL";
    if (affected(host, "mds"))
        return "KVM does not toggle FB_CLEAR_DIS on a host with the MDS bug";
    if (affected(host, "tsx_async_abort"))
        return "KVM does not toggle FB_CLEAR_DIS on a host with the TAA bug";
    if (starts_with(host_vulnerability(host, "reg_file_data_sampling"), "Mitigation"))
        return "KVM does not toggle FB_CLEAR_DIS while the host itself clears buffers with VERW "
               "(for RFDS)";
    if (env->no_kvm)
        return NEEDS_KVM;
    if (!(env->guest_capabilities & CAPABILITY_FB_CLEAR))
        return "KVM offers guests no FB_CLEAR, so there is nothing to hide";
    return NULL;
}

static int resolve(struct mitigation *mitigation, const struct environment *env)
{
    const char *obstacle = fb_clear_obstacle(env);
    if (obstacle && !env->unverified)
        return UNAVAILABLE("%s", obstacle);
    if (obstacle)
        remark(&mitigation->note, "%s", obstacle);
    mitigation->kind = MITIGATION_CONFIG;
    mitigation->unverified = obstacle != NULL;
    mitigation->control_name = "a guest that sees FB_CLEAR";
    mitigation->action.probe_code = sequence_find("verw")->code;
    mitigation->action.config.has_capabilities = true;
    mitigation->action.config.capabilities =
        env->guest_capabilities & ~(uint64_t)(CAPABILITY_FB_CLEAR | CAPABILITY_FBSDP_NO);
    mitigation->control = mitigation->action;
    mitigation->control.config.capabilities |= CAPABILITY_FB_CLEAR;
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "fb-clear-dis",
                .summary = "KVM's FB_CLEAR_DIS toggle on each entry and exit", .by_default = true,
                .resolve = resolve);
