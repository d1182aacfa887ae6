/* `doctor`: what can be measured on this host, and what in its state would distort a result. */
#include "bench/measure/describe.h"
#include "bench/measure/run.h"
#include "bench/result/kernel.h"
#include "bench/verify/findings.h"

struct options {
    bool self_test;
};

static void add_concern(struct diagnosis *diagnosis, struct concern concern)
{
    PUSH(diagnosis->concerns, duplicate(&concern, sizeof(concern)));
}

static void add_ability(struct diagnosis *diagnosis, const char *what, const char *obstacle,
                        const char *detail)
{
    struct ability ability = {what, !obstacle, or_else(obstacle, detail)};

    PUSH(diagnosis->measurable, duplicate(&ability, sizeof(ability)));
}

static void add_mitigations(struct diagnosis *diagnosis, const struct plan *plan)
{
    for (size_t i = 1; i < plan->count; i++) {
        const struct mitigation *mitigation = &plan->entries[i].mitigation;
        const char *route = route_name(mitigation->action.route.kind), *detail = NULL;
        if (route)
            detail =
                textf("by the %s route%s", route, mitigation->unverified ? ", unverified" : "");
        if (is_one_of(mitigation->name, (const char *[]){"ibpb", "bhb-long", "l1d-flush", NULL}))
            add_ability(diagnosis, mitigation->name, mitigation->reason, detail);
    }
}

static void add_abilities(struct diagnosis *diagnosis, const struct session *session)
{
    const struct host *host = &session->env.host;
    struct kernel_barrier barrier = kernel_barrier_of(&session->result->host);
    const char *no_kvm = session->env.no_kvm ? NEEDS_KVM : NULL;
    const char *no_hardware =
        host_is_silicon(host) ? NULL : "this KVM does not run directly on VMX or SVM";
    const char *bound = "estimates and lower bounds, from the parts of an exit";

    add_mitigations(diagnosis, &session->plan);
    add_ability(diagnosis, "system calls", NULL, "costs with no VM, by --exit=syscall");
    add_ability(diagnosis, "VM exits", no_kvm, NULL);
    add_ability(diagnosis, "hardware costs", or_else(no_kvm, no_hardware), NULL);
    if (barrier.words && !no_kvm)
        add_ability(diagnosis, "clean costs",
                    barrier.reach == BARRIER_ON_ENTRY ? "every system call has the kernel's barrier"
                                                      : NULL,
                    bound);
    add_ability(diagnosis, "core states",
                host->core_probe ? NULL : "they cannot be told apart on this CPU", NULL);
    add_ability(diagnosis, "io", or_else(no_kvm, qemu_find(NULL) ? NULL : "QEMU is not installed"),
                NULL);
}

static int examine(struct session *session, struct diagnosis *diagnosis, bool tests_itself)
{
    TRY(describe_kernel_barrier(session));
    TRY(session_plan(session, probed_mitigations));
    add_abilities(diagnosis, session);
    return tests_itself ? self_test(session, diagnosis) : STATUS_OK;
}

static int run(struct call *call)
{
    const struct options *own = call->own;
    struct session *session = call->session;

    TRY(session_open(session));
    int status = session_try_kvm(session);
    struct result *result = describe_run(session, &doctor_kind);
    struct diagnosis *diagnosis = diagnosis_of(result);
    SCOPED(concerns) concerns = host_concerns(&session->env, result);
    describe_spec_ctrl(session);
    if (session->env.no_kvm) {
        describe_lack_of_kvm(session, "VM exits", WORKS_WITHOUT_KVM);
        add_concern(diagnosis, (struct concern){"kvm", true, session->env.no_kvm});
    }
    if (!status)
        status = examine(session, diagnosis, own->self_test);
    if (status) {
        result_warn(result, "Nothing can be measured: %s.", error_text());
        add_concern(diagnosis, (struct concern){"kvm", true, error_text()});
    }
    EACH(concern, concerns) {
        add_concern(diagnosis, concern);
    }
    session->complete = status != STATUS_INTERRUPTED;
    if (status == STATUS_INTERRUPTED || (status && own->self_test))
        return status;
    EACH(check, diagnosis->self_test) {
        if (check->outcome == OUTCOME_FAIL)
            return FAIL(
                STATUS_FINDING,
                "the self-test failed at %s (%s): %s; please send its output with a bug report",
                check->name, check->group, or_else(check->detail, "its figure is wrong"));
    }
    if (own->self_test && session->env.no_kvm)
        return UNAVAILABLE("the self-test passed all that needs no KVM");
    return STATUS_OK;
}

static const struct option_spec options[] = {
    {"self-test", NULL, "also run every exit, route and check once", parse_flag, AT(self_test)},
    {0},
};

COMMAND(.name = "doctor", .example = "doctor --self-test", .usage = "doctor [--self-test]",
        .summary = "what can be measured here, and how well", .group = GROUP_MEASURE, .rank = 20,
        .unfit_formats = TRACKERS, .traits = COMMAND_STARTS_PROCESSES, .shared_options = "cpu time",
        .options = options, .options_size = sizeof(struct options), .measures = &doctor_kind,
        .run = run);
