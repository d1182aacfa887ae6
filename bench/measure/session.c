/* The start and the end of a run. */
#include "bench/measure/session.h"

#include "bench/measure/subject.h"
#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/driver.h"

/* A busy sibling thread can blur an effect check, and such a spell can last for seconds. */
#define RETRY_SECONDS 10.0

static void go_without_kvm(struct environment *env, const char *reason)
{
    env->no_kvm = textf("%s", reason);
    env->uses_kvm = false;
    if (!env->host.emulated)
        env->host.backend = "none";
}

int session_open(struct session *session)
{
    const struct request *request = session->request;
    struct environment *env = &session->env;
    env->site = request->site;
    env->ibpb_route = request->ibpb_route;
    env->unverified = request->unverified;
    env->retry_seconds =
        request->seconds > 0 ? LEAST(request->seconds, RETRY_SECONDS) : RETRY_SECONDS;
    TRY(image_open(&env->image, request->guest_path));
    session->exits = exit_types_list(&env->image);
    TRY(host_read(&env->host, request->cpu));
    env->config.writes_spec_ctrl = request->spec_ctrl.mode != SPEC_CTRL_UNTOUCHED;
    env->config.spec_ctrl = request->spec_ctrl.value;
    if (request->spec_ctrl.mode == SPEC_CTRL_AS_HOST &&
        host_spec_ctrl(&env->host, &env->config.spec_ctrl) == SPEC_CTRL_UNKNOWN)
        return UNAVAILABLE(SPEC_CTRL_IS_UNKNOWN ", or give the value");
    env->uses_kvm = true;
    if (kvm_describe(&env->guest, &env->guest_capabilities))
        go_without_kvm(env, error_text());
    return STATUS_OK;
}

/* Where the two values differ, KVM writes SPEC_CTRL twice on every exit. */
static void match_host_spec_ctrl(struct environment *env)
{
    struct guest_config matched = {.writes_spec_ctrl = true};

    host_spec_ctrl(&env->host, &matched.spec_ctrl);
    if (matched.spec_ctrl && !QUIETLY(trial_config(&matched, env)))
        env->config = matched;
}

int session_try_kvm(struct session *session)
{
    struct environment *env = &session->env;
    struct guest_config *config = &env->config;

    if (env->no_kvm)
        return STATUS_OK;
    if (session->request->spec_ctrl.mode == SPEC_CTRL_UNTOUCHED)
        match_host_spec_ctrl(env);
    int status = trial_config(config, env);
    /* A guest with no working SPEC_CTRL has the 0 that was asked for. */
    if (status == STATUS_UNAVAILABLE && config->writes_spec_ctrl && !config->spec_ctrl) {
        config->writes_spec_ctrl = false;
        status = trial_config(config, env);
    }
    if (status != STATUS_UNAVAILABLE || config->writes_spec_ctrl)
        return status;
    go_without_kvm(env, error_text());
    return STATUS_OK;
}

static int check_site(const struct session *session)
{
    if (site_driver(session->env.site))
        return STATUS_OK;
    return REFUSE("the host site runs in the boot image, which `make iso` builds; here --site "
                  "takes vmm or guest");
}

int session_require_kvm(struct session *session)
{
    struct perf_event event;

    TRY(session_try_kvm(session));
    if (!session->env.no_kvm)
        return STATUS_OK;
    TRY(check_site(session));
    TRY(plan_build(&session->plan, session->request, &session->env, NO_NAMES));
    EACH(name, session->request->counters) {
        if (perf_find(&session->env.host, name, &event) == STATUS_USAGE)
            return STATUS_USAGE;
    }
    return UNAVAILABLE("%s", session->env.no_kvm);
}

int session_plan(struct session *session, const char *const *defaults)
{
    TRY(check_site(session));
    TRY(plan_build(&session->plan, session->request, &session->env, defaults));
    const char *reason = session->plan.entries[0].mitigation.reason;
    if (reason)
        return UNAVAILABLE("cannot run even the baseline: %s", reason);
    return STATUS_OK;
}
