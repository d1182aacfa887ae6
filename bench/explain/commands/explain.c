/* `explain`: what the security fixes cost a program, this host, or the hosts of some files. */
#include "bench/cli/files.h"
#include "bench/cli/progress.h"
#include "bench/compare/records/comparison.h"
#include "bench/compare/turns/proc.h"
#include "bench/compare/turns/sides.h"
#include "bench/explain/price/price.h"
#include "bench/explain/program/counts.h"
#include "bench/explain/views/price_words.h"
#include "bench/explain/watch/watch.h"
#include "bench/measure/describe.h"
#include "bench/measure/load.h"
#include "bench/measure/run.h"

#define WATCH_SECONDS 2.0
/* After the counting: for the costs on all core types, and for the kernel's accounting. */
#define PROBING_SECONDS 5.0
#define PROBING_SECONDS_AFTER_PID 0.7 /* with --time */
#define LEAST_PROBING_SECONDS 0.1
#define ACCOUNTING_SHARE 0.6

struct options {
    struct watch_options watch;
    uint64_t pid;
    bool repeat;
    struct work work;
};

struct evidence {
    struct inputs inputs;
    struct program_counts program, host_work;
    struct accounting accounting;
    struct contest repeats;
    struct command_run counted_run;
    struct texts warnings;
    bool was_stopped; /* by Ctrl-C */
};

/* Each cost is timed on the event where it is paid. */
static const struct {
    const char *exit;
    uint32_t events;
} timings[] = {{"syscall", ON_SYSCALL | ON_FILTER},
               {"page-fault", ON_FAULT | ON_INTERRUPT},
               {"task-switch", ON_SWITCH | ON_SOME_SWITCH},
               {"outl", ON_AN_EXIT | ON_DEVICE_VM}};

static int time_steps(struct session *session, const struct host_record *host, bool has_vms,
                      double seconds, struct inputs *inputs)
{
    struct kernel_schedule schedule = kernel_schedule_of(host);
    size_t parts = COUNT(timings);

    if (has_vms)
        TRY(session_try_kvm(session));
    for (size_t i = 0; i < parts; i++) {
        bool is_exit = timings[i].events & ON_VM_EXIT;
        /* Without KVM, a system call stands in for the VM exit. */
        uint32_t events =
            timings[i].events | (i == 0 && has_vms && session->env.no_kvm ? ON_AN_EXIT : 0);
        SCOPED(texts) names = {0};
        struct result *result;

        for (enum kernel_action action = 0; action < KERNEL_ACTIONS; action++)
            if (mitigation_of_action(action) && schedule.events[action] & events)
                PUSH(names, mitigation_of_action(action));
        if ((i > 0 && !names.count) || (is_exit && (!has_vms || session->env.no_kvm)))
            continue;
        PUSH(names, NULL);
        session->env.uses_kvm = is_exit;
        struct auxiliary_run run = {.site = "vmm",
                                    .exits = (const char *[]){timings[i].exit, NULL},
                                    .mitigations = names.items,
                                    .allows_for_barrier = true,
                                    .seconds = seconds / (double)parts};
        TRY(auxiliary_run(session, run, &result));
        if (!result)
            continue;
        /* Their warnings are about figures that explain does not show. */
        result->warnings.count = 0;
        TRY(inputs_add(inputs, result));
    }
    return STATUS_OK;
}

/* A hybrid CPU's other core type gets a session of its own. */
static int time_on_each_core_type(struct call *call, struct evidence *evidence, double whole)
{
    struct inputs *inputs = &evidence->inputs;
    const struct host_record *host = &inputs->watches.items[0]->host;
    bool has_vms = evidence->program.events[EVENT_VM_EXIT] != 0;
    struct request request = call->request;
    SCOPED_POINTER(struct session) other = allocate(1, sizeof(*other));

    request.cpu = call->session->env.host.other_type;
    double seconds = request.cpu < 0 ? whole : whole / 2;
    TRY(time_steps(call->session, host, has_vms, seconds, inputs));
    other->request = &request;
    if (request.cpu < 0 || session_open(other))
        return STATUS_OK;
    return time_steps(other, host, has_vms, seconds, inputs);
}

/* The counted run is the first of the repeats, so it starts as they do. */
static int count_one_run(struct call *call, struct evidence *evidence)
{
    const struct options *own = call->own;
    struct side_job *job = &evidence->repeats.job;
    const char *warning = NULL;

    *job = job_of(&call->request, own->work);
    job->work.command = call->program;
    job->by_cpu_time = true;
    if (own->repeat) {
        TRY(work_keep_input(&job->work, &warning));
        TRY(work_prepare(&job->work, job->time_limit));
    }
    if (warning)
        PUSH(evidence->warnings, warning);
    evidence->counted_run =
        (struct command_run){.words = call->program,
                             .input = job->work.input,
                             .time_limit = own->repeat ? job->time_limit : 0,
                             .ignores_failure = own->work.ignores_failure || !own->repeat};
    evidence->program.command_digest = work_digest(&job->work, false);
    return count_command(&call->session->env.host, &evidence->counted_run, &evidence->program);
}

static int count_whole_host(struct call *call, struct evidence *evidence, double seconds)
{
    struct watch_options *watch = &((struct options *)call->own)->watch;
    struct program_counts *work = &evidence->host_work;
    struct cpu_account before = machine_account();
    double start = seconds_now();

    watch->seconds = seconds;
    watch->is_background = true;
    int status = watch_run(call, watch);
    struct cpu_account after = machine_account();
    work->seconds = seconds_now() - start;
    work->cpu_seconds = after.whole - before.whole;
    work->system_seconds = after.system - before.system;
    work->unsorted_seconds = after.guest - before.guest;
    bool names_vms = watch->sockets.count || watch->domains.count;
    return status == STATUS_INTERRUPTED || names_vms ? status : STATUS_OK;
}

static int count(struct call *call, struct evidence *evidence)
{
    const struct options *own = call->own;
    double seconds = call->request.seconds > 0 ? call->request.seconds : WATCH_SECONDS;

    if (!call->program.count && !own->pid)
        return count_whole_host(call, evidence, seconds);
    /* What would distort a cost does not distort a count. */
    describe_run(call->session, &watch_kind)->warnings.count = 0;
    if (!own->pid)
        return count_one_run(call, evidence);
    return count_process(&call->session->env.host, (pid_t)own->pid, seconds, &evidence->program);
}

/* A server never ends by itself, so the first Ctrl-C ends only the counting. */
static int count_until_stopped(struct call *call, struct evidence *evidence)
{
    const struct options *own = call->own;
    int status = count(call, evidence);

    evidence->was_stopped = status == STATUS_INTERRUPTED && interrupt_pending() == SIGINT &&
                            !own->repeat && evidence->program.cpu_seconds > 0;
    if (!evidence->was_stopped)
        return status;
    interrupt_forget();
    progress_note("the answer takes a few seconds more; a second Ctrl-C gives up");
    PUSH(evidence->warnings, "PARTIAL: this covers the time until Ctrl-C.");
    return STATUS_OK;
}

/* Some kernels go on reporting the barrier for VMSCAPE when it no longer runs. */
static int check_doubtful_barrier(struct session *session)
{
    const struct host_record *host = &session->result->host;

    if (!kernel_barrier_of(host).is_ibpb || !says_ibpb_is_disabled(host))
        return STATUS_OK;
    TRY(session_try_kvm(session));
    return describe_kernel_barrier(session);
}

/* A tree of many processes is slow to count, and the answer must not be later for that. */
static double probing_seconds(const struct call *call, double counting_seconds)
{
    const struct options *own = call->own;
    double asked = call->request.seconds;

    if (asked == 0)
        return PROBING_SECONDS;
    if (!own->pid)
        return fmin(2 * asked, PROBING_SECONDS);
    double overrun = fmax(counting_seconds - asked, 0);
    return fmin(2 * asked, fmax(PROBING_SECONDS_AFTER_PID - overrun, LEAST_PROBING_SECONDS));
}

/* The counting comes first, so that it does not see our own VMs and system calls. */
static int look_at_this_host(struct call *call, struct evidence *evidence)
{
    struct session *session = call->session;
    const struct host *host = &session->env.host;
    double start = seconds_now();

    TRY(session_open(session));
    TRY(count_until_stopped(call, evidence));
    double seconds = probing_seconds(call, seconds_now() - start);
    struct result *watch = session->result;
    if (evidence->program.events[EVENT_VM_EXIT] != 0)
        TRY(check_doubtful_barrier(session));
    if (host_has_symbol(host, "bpf_arch_ibpb"))
        PUSH(watch->host.features, BPF_BARRIER);
    session->result = NULL;
    PUSH_ALL(evidence->warnings, watch->warnings);
    watch->warnings.count = 0;
    TRY(inputs_add(&evidence->inputs, watch));
    evidence->accounting =
        accounting_probe(host, evidence->program.traced_calls > 0, ACCOUNTING_SHARE * seconds);
    take_out_counting(&evidence->program, &evidence->accounting);
    return time_on_each_core_type(call, evidence, (1 - ACCOUNTING_SHARE) * seconds);
}

static int read_files(const struct call *call, struct inputs *inputs)
{
    struct results found = {0};

    EACH(path, call->operands) {
        int status = results_load(path, &found);
        if (status && status != STATUS_INTERRUPTED && access(path, F_OK) != 0)
            return FAIL(status, "%s. To run a command, put -- before it", error_text());
        TRY(status);
        TRY(inputs_add_all(inputs, &found));
    }
    return STATUS_OK;
}

/* Runs the command without any control and with each, and gives each control its row. */
static int measure_controls(struct call *call, struct evidence *evidence, struct result *result)
{
    const struct options *own = call->own;
    const enum flag *uses = explanation_of(result)->workload.uses;
    struct contest *repeats = &evidence->repeats;
    struct turn_taker plain = {.name = "no control"};
    struct result *comparison = NULL;
    int status = STATUS_OK;

    struct timing counted = timing_of(&evidence->counted_run);
    counted.seconds = evidence->program.seconds;
    PUSH(plain.timings, counted);
    PUSH(repeats->sides, plain);
    for (enum control control = CONTROL_NONE + 1; control < CONTROLS; control++) {
        const char *obstacle = uses[control] == FLAG_YES
                                   ? "it is on already, and exitbench never turns a protection off"
                                   : control_obstacle(control);
        if (own->repeat && !obstacle)
            PUSH(repeats->sides,
                 ((struct turn_taker){.name = textf("control %d", control), .control = control}));
        else if (own->repeat || uses[control] == FLAG_YES)
            explain_control(result, control, NO_FIGURE, obstacle);
    }
    if (repeats->sides.count > 1)
        status = sides_compare(call->session, repeats, &comparison);
    else if (own->repeat)
        result_warn(result, "Nothing was repeated, because no speculation control can be switched "
                            "on here. --verbose says why.");
    const char *cause = comparison ? comparison_of(comparison)->no_verdict : NULL;
    for (size_t i = 0; comparison && i < comparison_of(comparison)->rows.count; i++) {
        struct interval share = comparison_of(comparison)->rows.items[i]->main.percent;
        bool is_known = isfinite(share.high);
        explain_control(result, repeats->sides.items[i + 1].control, is_known ? share : NO_FIGURE,
                        is_known ? NULL
                                 : or_else(cause, "there were too few runs; give a longer --time"));
    }
    if (cause)
        result_warn(result, "The controls have no figure, because %s.", cause);
    result->partial = status != STATUS_OK;
    explanation_of(result)->was_repeated = own->repeat;
    explanation_of(result)->is_of_process = own->pid != 0;
    return status;
}

static void warn_of_counts(const struct call *call, const struct evidence *evidence,
                           struct result *result)
{
    EACH(warning, evidence->warnings) {
        result_warn(result, "%s", warning);
    }
    if (evidence->counted_run.exit_status)
        result_warn(result, "The command ended with status %d.", evidence->counted_run.exit_status);
    if (evidence->program.goes_on)
        result_warn(result, "The command left processes running, and their work is not counted.");
    if (evidence->program.has_ended)
        result_warn(result, "The process ended, so this covers the time until then.");
    if (!call->operands.count && call->session->env.host.root[0])
        result_warn(result, "EXITBENCH_ROOT is set: the host is a recorded one, and the costs are "
                            "this machine's.");
}

static int price(struct call *call, struct evidence *evidence)
{
    const struct options *own = call->own;
    bool has_program = isfinite(evidence->program.seconds);
    const struct program_counts *work = has_program ? &evidence->program : &evidence->host_work;

    inputs_finish(&evidence->inputs);
    if (!evidence->inputs.watches.count)
        return REFUSE("no file describes a host; give a result of measure or of watch");
    struct result *result = explain(&evidence->inputs, has_program ? work : NULL);
    call->session->result = result;
    call->session->complete = true;
    if (work->cpu_seconds > 0)
        explain_ceiling(result, work, &evidence->accounting);
    inputs_warn(&evidence->inputs, result);
    warn_of_counts(call, evidence, result);
    int status = has_program ? measure_controls(call, evidence, result) : STATUS_OK;
    put_into_words(result);
    if (!status && evidence->counted_run.exit_status && !own->work.ignores_failure)
        return FAILED("%s failed with status %d; if that is normal for it, add --ignore-failure",
                      call->program.items[0], evidence->counted_run.exit_status);
    return status;
}

static int check_request(const struct call *call)
{
    const struct options *own = call->own;
    const bool given[] = {call->operands.count > 0, call->program.count > 0, own->pid > 0,
                          own->watch.sockets.count + own->watch.domains.count > 0};
    size_t ways = 0;

    for (size_t i = 0; i < COUNT(given); i++)
        ways += given[i] ? 1 : 0;
    if (ways > 1)
        return REFUSE("explain takes one of these: files, a command after --, --pid, or VMs by "
                      "--qmp and --domain");
    if (own->repeat && !call->program.count)
        return REFUSE("--repeat runs a command many times; give one after --");
    if (own->work.prepare.count && !own->repeat)
        return REFUSE("--prepare runs before each repeat; add --repeat");
    return STATUS_OK;
}

static int run(struct call *call)
{
    TRY(check_request(call));
    struct evidence evidence = {.inputs = inputs_open()};

    schema_blank(&program_counts_schema, &evidence.program);
    schema_blank(&program_counts_schema, &evidence.host_work);
    call->keeps_output = call->program.count > 0;
    int status = call->operands.count ? read_files(call, &evidence.inputs)
                                      : look_at_this_host(call, &evidence);
    if (!status)
        status = price(call, &evidence);
    if (status || !evidence.was_stopped)
        return status;
    call->session->result->partial = true;
    /* The shell must still learn of that Ctrl-C, to end a script or a loop. */
    raise(SIGINT);
    return STATUS_INTERRUPTED;
}

static const struct option_spec options[] = {
    {"pid", "N", "a running program, with its children", parse_whole, AT(pid), 1, INT32_MAX},
    {"repeat", NULL, "run the command often, to measure its controls", parse_flag, AT(repeat)},
    WORK_OPTIONS,
    {"qmp", "SOCKET", "count a QEMU's exits without root", parse_list, AT(watch.sockets)},
    {"domain", "LIST", "count those of libvirt's VMs", parse_list, AT(watch.domains)},
    {0},
};

COMMAND(.name = "explain", .usage = "explain [FILE... | --pid=N | -- COMMAND...]",
        .summary = "what do the security fixes cost my program or host?", .rank = 5,
        .unfit_formats = "tap " TRACKERS, .example = "explain -- make -j8",
        .traits = COMMAND_STARTS_PROCESSES | COMMAND_RUNS, .most_operands = SIZE_MAX,
        .shared_options = "time", .options = options, .options_size = sizeof(struct options),
        .measures = &explain_kind, .run = run);
