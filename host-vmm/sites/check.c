/* Checks that a mitigation fits the site, runs and shows its effect, before it is timed. */
#include "host-vmm/sites/driver.h"

enum { PAUSE_MICROSECONDS = 200000 };

static int check_effect(struct mitigation *mitigation, const struct environment *env)
{
    const struct effect *effect = &mitigation->check.effect;
    const struct host *host = &env->host;
    struct gate_terms terms = {
        .emulated = host->emulated, .on_silicon = host_is_silicon(host), .forced = env->unverified};

    do
        TRY(trial_run(mitigation, env->site, mitigation->probe, env));
    while (!effect_is_settled(&mitigation->check, terms));
    mitigation->unverified = mitigation->check.gate != GATE_OPEN;
    if (mitigation->check.gate != GATE_SHUT)
        return STATUS_OK;
    return UNAVAILABLE("%s (probe: %u cycles after it, %u after its control, %u untrained)",
                       mitigation->check.verdict == EFFECT_ABSENT
                           ? "the write is accepted and has no effect"
                           : "the effect check is inconclusive",
                       effect->treated, effect->negative, effect->positive);
}

static int check_sequence(struct mitigation *mitigation, const struct environment *env)
{
    const struct site *site = env->site;
    const char *refusal = site_refuses(site, sequence_needs(mitigation->flags));
    uint32_t missing = mitigation->needs & ~env->host.cpu.features;
    uint32_t hidden = mitigation->needs & ~env->guest.features;
    /* A kernel that turns TSX off hides it from CPUID, and XBEGIN still aborts as it should. */
    if ((missing | hidden) == FEATURE_RTM && env->host.cpu.features & FEATURE_INTEL) {
        int status = trial_run(mitigation, site, PROBE_NONE, env);
        return status == STATUS_UNAVAILABLE ? FAIL(status, "the CPU has no RTM") : status;
    }
    /* Advice to change the site is no use on a CPU that lacks the feature. */
    if (missing && !(mitigation->flags & SEQUENCE_BARE_METAL))
        return UNAVAILABLE("the CPU has no %s", feature_name(missing));
    if (refusal)
        return UNAVAILABLE("%s", refusal);
    if (site->offers & OFFERS_GUEST_CPU && hidden && !env->no_kvm)
        return UNAVAILABLE("this KVM gives guests no %s", feature_name(hidden));
    if (mitigation->flags & SEQUENCE_UNBALANCED && !(site->offers & OFFERS_RING0) &&
        env->host.shadow_stack)
        return UNAVAILABLE("its unmatched CALLs would fault under this process's CET shadow stack; "
                           "use --site=guest");
    if (mitigation->flags & SEQUENCE_GATED)
        return check_effect(mitigation, env);
    return trial_run(mitigation, site, PROBE_NONE, env);
}

static int check_config(struct mitigation *mitigation, const struct environment *env)
{
    const char *refusal = site_refuses(env->site, OFFERS_GUEST_CONFIG);
    if (refusal)
        return UNAVAILABLE("%s", refusal);
    if (env->no_kvm)
        return UNAVAILABLE(NEEDS_KVM);
    if (mitigation->action.probe_code.size) {
        /* Whatever the site, it is the guest that runs this code. */
        struct mitigation probe = *mitigation;
        probe.action.code = mitigation->action.probe_code;
        TRY(trial_run(&probe, site_find("guest"), PROBE_NONE, env));
    }
    TRY(trial_config(&mitigation->action.config, env));
    return trial_config(&mitigation->control.config, env);
}

/* A route without a figure is still worth keeping, for `verify` to show its measurements. */
enum route_rank { ROUTE_UNUSABLE, ROUTE_ABSENT, ROUTE_IN_DOUBT, ROUTE_UNVERIFIED, ROUTE_SHOWN };

static enum route_rank route_rank_of(const struct mitigation *candidate, int status)
{
    if (status && candidate->check.verdict == EFFECT_INCONCLUSIVE)
        return ROUTE_IN_DOUBT;
    if (status)
        return candidate->check.verdict ? ROUTE_ABSENT : ROUTE_UNUSABLE;
    return candidate->unverified ? ROUTE_UNVERIFIED : ROUTE_SHOWN;
}

static int check_routes(struct mitigation *mitigation, const struct environment *env)
{
    const struct mitigation fresh = *mitigation;
    uint32_t missing = mitigation->needs & ~env->host.cpu.features;
    const char *reasons = NULL;
    enum route_rank best = ROUTE_UNUSABLE;
    /* On silicon the effect check decides, since a hypervisor may hide a feature that works. */
    bool must_be_listed = env->host.emulated || fresh.routes[0] == ROUTE_MSR;
    if (missing && must_be_listed && !env->unverified)
        return UNAVAILABLE("the CPU has no %s", feature_name(missing));
    for (const enum route_kind *kind = fresh.routes; *kind && best < ROUTE_SHOWN; kind++) {
        struct mitigation candidate = fresh;
        int status = use_route(&candidate, *kind, env);
        if (!status)
            status = check_effect(&candidate, env);
        if (status == STATUS_UNAVAILABLE)
            remark(&reasons, "%s route: %s", route_name(*kind), error_text());
        else if (status)
            return status;
        if (route_rank_of(&candidate, status) > best) {
            best = route_rank_of(&candidate, status);
            *mitigation = candidate;
        }
    }
    if (best >= ROUTE_UNVERIFIED)
        return STATUS_OK;
    if (missing)
        return UNAVAILABLE("the CPU has no %s", feature_name(missing));
    return UNAVAILABLE("%s%s", reasons,
                       best > ROUTE_UNUSABLE ? "; --unverified times it anyway" : "");
}

static int check_mitigation(struct mitigation *mitigation, const struct environment *env)
{
    switch (mitigation->kind) {
    case MITIGATION_ROUTE:
        return check_routes(mitigation, env);
    case MITIGATION_CONFIG:
        return check_config(mitigation, env);
    default:
        return check_sequence(mitigation, env);
    }
}

static int check_patiently(struct mitigation *mitigation, const struct environment *env)
{
    const struct mitigation fresh = *mitigation;
    bool is_listed = !(mitigation->needs & ~env->host.cpu.features);
    double end = seconds_now() + env->retry_seconds;

    for (;;) {
        int status = check_mitigation(mitigation, env);
        bool is_in_doubt =
            status == STATUS_UNAVAILABLE && mitigation->check.verdict == EFFECT_INCONCLUSIVE;
        if (!is_in_doubt || !is_listed || seconds_now() > end)
            return status;
        usleep(PAUSE_MICROSECONDS);
        *mitigation = fresh;
    }
}

int mitigation_prepare(struct mitigation *mitigation, const char *name,
                       const struct environment *env)
{
    TRY(mitigation_resolve(mitigation, name, env));
    /* Code for the boot image is tried there. */
    if (mitigation->reason || !site_driver(env->site))
        return STATUS_OK;
    int status = check_patiently(mitigation, env);
    if (status != STATUS_UNAVAILABLE)
        return status;
    if (same_text(name, "auto") && mitigation->stands_for)
        error_set("it stands for %s here: %s", mitigation->stands_for, error_text());
    mitigation->reason = error_text();
    return STATUS_OK;
}
