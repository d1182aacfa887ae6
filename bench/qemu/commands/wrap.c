/* `wrap`: the same mitigations and method, inside a VMM that is not ours. */
#include <sys/wait.h>

#include "bench/measure/describe.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/run.h"
#include "bench/qemu/records.h"
#include "bench/qemu/wrap/wrap.h"
#include "host-vmm/kvm/reasons.h"

enum { STRETCHES = 20, SETTLE_MICROSECONDS = 20000 };

struct options {
    bool hold, control;
};

struct wrapper {
    struct call *call;
    struct source source;
    struct collector collector;
    struct subject_spec spec;
    struct pair pairs[MAX_MITIGATIONS + 1];
    struct subject *by_reason[PRELOAD_REASONS];
    uint64_t threads;
    double seconds;
    /* What ended the run early. The launch itself still counts. */
    int status;
    const char *message;
};

static void name_control(struct row *row)
{
    row->key.mitigation = textf("%s:control", row->key.mitigation);
    row->note = textf("its control, %s, was held", row->control);
    row->code.sha256 = NULL;
}

static struct subject *subject_of(void *self, size_t reason)
{
    struct wrapper *wrapper = self;
    const struct options *own = wrapper->call->own;
    struct session *session = wrapper->call->session;
    if (wrapper->by_reason[reason])
        return wrapper->by_reason[reason];
    wrapper->spec.exit = exit_reason_name(reason);
    struct subject *subject = subject_open(session, wrapper->spec);
    /* With one launch, stretches of it stand in for launches. */
    subject->stretches = wrapper->source.launches == 1 ? STRETCHES : 1;
    if (exit_reason_sleeps(reason))
        subject_set_status(subject, ROW_NOT_APPLICABLE,
                           "the thread may sleep after this exit, so it is counted and not timed",
                           false);
    if (own->control)
        name_control(subject->rows[wrapper->spec.held - session->plan.entries]);
    PUSH(wrapper->source.subjects, subject);
    wrapper->by_reason[reason] = subject;
    return subject;
}

static void fail_refused_rows(struct subject *subject, const struct preload *preload)
{
    const struct plan *plan = &subject->session->plan;
    for (size_t i = 0; i < plan->count; i++) {
        struct row *row = subject->rows[i];
        struct pair pair = plan->entries[i].pair;
        if (!row || row->status != ROW_OK)
            continue;
        if (preload_check(preload, pair.treatment) || preload_check(preload, pair.control))
            row_set_status(row, ROW_FAILED, error_text());
    }
}

static void count_exits(struct wrapper *wrapper, const struct preload *preload)
{
    wrapper->threads += preload_threads(preload);
    for (size_t reason = 0; reason < PRELOAD_REASONS; reason++) {
        for (uint32_t treatment = 0; treatment < wrapper->call->session->plan.treatment_count;
             treatment++) {
            struct counts counts = preload_counts(preload, reason, treatment);
            if (counts.user_exits)
                ledger_count(&subject_of(wrapper, reason)->launch_data->ledger, treatment, counts);
        }
    }
    EACH(subject, wrapper->source.subjects) {
        subject->expected.slack = preload_threads(preload);
        fail_refused_rows(subject, preload);
    }
}

static bool uses_a_route(const struct wrapper *wrapper)
{
    const struct plan *plan = &wrapper->call->session->plan;

    for (size_t i = 0; i < plan->count; i++)
        if (!plan->entries[i].mitigation.reason && plan->entries[i].mitigation.action.route.kind)
            return true;
    return false;
}

/* On standard error, because the report comes only after the VM has died. */
static void warn_of_known_filter(const struct wrapper *wrapper)
{
    const struct texts *words = &wrapper->call->operands;
    bool has_filter = starts_with(basename(words->items[0]), "cloud-hypervisor");

    EACH(word, *words) {
        has_filter &= !starts_with(word, "--seccomp");
    }
    if (has_filter && uses_a_route(wrapper))
        fprintf(stderr,
                "%s: warning: Cloud Hypervisor's seccomp filter kills a VM that issues IBPB. Add "
                "--seccomp false, or name only sequences with --mitigation.\n",
                program_invocation_short_name);
}

static int run_command(struct wrapper *wrapper, const struct launch *launch,
                       struct preload *preload)
{
    TRY(plan_preload(&launch->session->plan, wrapper->pairs, launch->seed, preload));
    /* A held run is there for a benchmark of the user's, which the references would slow. */
    if (!wrapper->spec.held) {
        preload->shared->core_probe = launch->session->env.host.core_probe;
        preload->shared->reads_references = !launch->session->env.host.emulated;
    }
    char *const *words = (char *const *)wrapper->call->operands.items;
    double start = seconds_now();
    struct ending ending = {.state = -1};
    TRY(program_watch(words, preload, &wrapper->collector, &ending));
    wrapper->call->wrapped = ending.state;
    wrapper->source.over |= ending.signalled || WIFSIGNALED(ending.state);
    if (ending.left_running) {
        preload->shared->held = PRELOAD_IDLE;
        result_warn(wrapper->call->session->result,
                    "The VMM (thread %d) is still running. The library stays loaded in it and does "
                    "nothing more; the figures cover the time until now.",
                    ending.left_running);
        usleep(SETTLE_MICROSECONDS);
    }
    wrapper->seconds += seconds_now() - start;
    count_exits(wrapper, preload);
    if (WIFSIGNALED(ending.state) && WTERMSIG(ending.state) == SIGSYS)
        return FAILED("%s was killed by its seccomp filter, which forbids a system call of the %s; "
                      "turn the filter off, as Cloud Hypervisor's --seccomp false does%s",
                      words[0], uses_a_route(wrapper) ? "route" : "library",
                      uses_a_route(wrapper) ? ", or choose another --ibpb-route" : "");
    if (wrapper->source.subjects.count)
        return STATUS_OK;
    TRY(preload_check(preload, 0));
    return FAILED("nothing was measured: %s %s", words[0], program_why_silent(words[0], preload));
}

/* A user's command is never run again to make up for a failure, so none is passed on. */
static int launch_command(struct source *source, struct launch *launch)
{
    struct wrapper *wrapper = source->self;
    struct preload preload;
    wrapper->status = run_command(wrapper, launch, &preload);
    wrapper->message = error_text();
    preload_close(&preload);
    collector_clear(&wrapper->collector);
    source->over |= wrapper->status != STATUS_OK;
    return STATUS_OK;
}

static void finish_subject(const struct wrapper *wrapper, struct subject *subject)
{
    const struct plan *plan = &subject->session->plan;
    double exits = 0;
    for (size_t treatment = 0; treatment < plan->treatment_count; treatment++)
        exits += (double)subject->counts[treatment].user_exits;
    for (size_t i = 0; i < plan->count; i++) {
        struct row *row = subject->rows[i];
        if (!row)
            continue;
        row->exits_per_second = exits / wrapper->seconds;
        if (row->status == ROW_OK && known_values(&row->states[STATE_ALL].launches[CYCLES]) < 2)
            row_set_status(row, ROW_NOT_APPLICABLE,
                           "there were too few exits of this kind to time");
    }
}

static void finish_result(const struct wrapper *wrapper, struct result *result)
{
    result->method.seconds = wrapper->seconds;
    result->method.vcpu_threads = (int64_t)wrapper->threads;
    result->method.hold = flag_of(wrapper->spec.held != NULL);
    if (wrapper->source.launches == 1)
        result->method.interval_basis =
            textf("up to %d consecutive stretches of one launch", STRETCHES);
    if (wrapper->collector.other_core_type)
        result_warn(result,
                    "%lu samples from the other core type were left out; pin the VMM, or choose "
                    "the type with --cpu.",
                    wrapper->collector.other_core_type);
    EACH(subject, wrapper->source.subjects) {
        finish_subject(wrapper, subject);
    }
}

/* Before the program starts: nobody wants to learn after a long run that a row was missing. */
static int choose_treatments(struct wrapper *wrapper)
{
    const struct options *own = wrapper->call->own;
    const struct request *request = &wrapper->call->request;
    const struct plan *plan = &wrapper->call->session->plan;
    if (own->control && !own->hold)
        return REFUSE("--control goes with --hold; add that");
    if (own->hold && (request->mitigations.count != 1 || plan->count > 2 || request->baseline))
        return REFUSE("--hold keeps one mitigation on; name exactly one with --mitigation, and no "
                      "--baseline");
    for (const struct plan_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++)
        if (entry->named && entry->mitigation.reason)
            return UNAVAILABLE("%s cannot run on this host, so the command was not started: %s",
                               entry->mitigation.name, entry->mitigation.reason);
    wrapper->spec.reach = REACH_USER_EXIT;
    wrapper->spec.channels = CHANNEL_CLOCK + 1;
    if (own->hold) {
        wrapper->spec.held = &plan->entries[plan->count - 1];
        wrapper->spec.held_treatment =
            own->control ? wrapper->spec.held->pair.control : wrapper->spec.held->pair.treatment;
    }
    for (size_t i = 0; i < plan->count; i++)
        wrapper->pairs[i] = subject_pair(plan, wrapper->spec, i);
    return STATUS_OK;
}

static int run(struct call *call)
{
    struct session *session = call->session;
    struct wrapper *wrapper = allocate(1, sizeof(*wrapper));
    wrapper->call = call;
    wrapper->source = (struct source){.label = "the command",
                                      .launch = launch_command,
                                      .self = wrapper,
                                      .weight = 1,
                                      .launches = MOST(call->request.launches, 1)};
    wrapper->collector = (struct collector){
        .session = session, .pairs = wrapper->pairs, .subject_of = subject_of, .self = wrapper};
    TRY(session_open(session));
    TRY(session_plan(session, barrier_and_clear));
    TRY(choose_treatments(wrapper));
    warn_of_known_filter(wrapper);
    describe_run(session, &wrap_kind);
    TRY(launches_run(session, &wrapper->source, 1, (struct budget){0}));
    finish_result(wrapper, session->result);
    int status = wrapper->source.subjects.count ? run_conclude(session, STATUS_OK) : STATUS_OK;
    return wrapper->status ? FAIL(wrapper->status, "%s", wrapper->message) : status;
}

static const struct option_spec options[] = {
    {"hold", NULL, "keep one mitigation on for the whole run", parse_flag, AT(hold)},
    {"control", NULL, "with --hold: keep its control on instead", parse_flag, AT(control)},
    {0},
};

COMMAND(.name = "wrap", .example = "wrap --mitigation=ibpb -- ./start-vm.sh",
        .usage = "wrap [OPTIONS] -- COMMAND...",
        .summary = "measure inside a real VMM such as QEMU", .group = GROUP_QEMU, .rank = 40,
        .traits = COMMAND_SEEDED | COMMAND_STARTS_PROCESSES | COMMAND_WRAPS, .least_operands = 1,
        .most_operands = SIZE_MAX, .site = "preload", .shared_options = TIMING_OPTIONS,
        .options = options, .options_size = sizeof(struct options), .measures = &wrap_kind,
        .run = run);
