/* `explain`: what the security fixes cost a program, this host, or the hosts of some files. */
#include <math.h>
#include <stdlib.h>

#include "bench/cli/files.h"
#include "bench/commands/watch/watcher.h"
#include "bench/compare/fleet.h"
#include "bench/engine/describe.h"
#include "bench/price/price.h"
#include "bench/report/views/price_words.h"
#include "bench/sources/auxiliary_run.h"
#include "bench/sources/program/run.h"
#include "bench/sources/sides.h"

#define WATCH_SECONDS 2.0
#define TIMING_SECONDS 4.0 /* for all the costs, on all core types */

struct options {
    struct watch_options watch;
    uint64_t pid;
    bool repeat;
    struct work work;
};

struct evidence {
    struct results costs, watches;
    struct program_counts program;
    struct contest repeats;
    struct timing counted_run;
    const char *warning;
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
                      double seconds, struct results *costs, struct error *error)
{
    struct kernel_schedule schedule = kernel_schedule_of(host);
    size_t parts = COUNT(timings);

    if (has_vms)
        TRY(session_try_kvm(session, error));
    for (size_t i = 0; i < parts; i++) {
        bool is_exit = timings[i].events & ON_VM_EXIT;
        /* Without KVM, a system call stands in for the VM exit. */
        uint32_t events =
            timings[i].events | (i == 0 && has_vms && session->env.no_kvm ? ON_AN_EXIT : 0);
        SCOPED struct texts names = {0};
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
        TRY(auxiliary_run(session, run, &result, error));
        if (result)
            PUSH(*costs, result);
    }
    return STATUS_OK;
}

/* A hybrid CPU's other core type gets a session of its own. */
static int time_on_each_core_type(struct call *call, struct evidence *evidence, struct error *error)
{
    const struct host_record *host = &evidence->watches.items[0]->host;
    bool has_vms = evidence->program.events[EVENT_VM_EXIT] != 0;
    struct request request = call->request;
    SCOPED_MEMORY struct session *other = allocate(1, sizeof(*other));

    request.cpu = call->session->env.host.other_type;
    double whole = request.seconds > 0 ? fmin(2 * request.seconds, TIMING_SECONDS) : TIMING_SECONDS;
    double seconds = request.cpu < 0 ? whole : whole / 2;
    TRY(time_steps(call->session, host, has_vms, seconds, &evidence->costs, error));
    other->request = &request;
    int status = STATUS_OK;
    if (request.cpu >= 0 && !session_open(other, error))
        status = time_steps(other, host, has_vms, seconds, &evidence->costs, error);
    session_close(other);
    return status;
}

/* The counted run is the first of the repeats, so it starts as they do. */
static int count_one_run(struct call *call, struct evidence *evidence, struct error *error)
{
    const struct options *own = call->own;
    struct side_job *job = &evidence->repeats.job;

    *job = job_of(&call->request, own->work);
    job->work.command = call->program;
    job->by_cpu_time = true;
    if (own->repeat) {
        TRY(work_keep_input(&job->work, &evidence->warning, error));
        TRY(work_prepare(&job->work, job->time_limit, error));
    }
    struct command_run run = {.words = call->program,
                              .input = job->work.input,
                              .ignores_failure = own->work.ignores_failure};
    int status = count_command(&call->session->env.host, &run, &evidence->program, error);
    evidence->counted_run = timing_of(&run);
    evidence->program.command_digest = work_digest(&job->work);
    return status;
}

/* The counting comes first, so that it does not see our own VMs and system calls. */
static int look_at_this_host(struct call *call, struct evidence *evidence, struct error *error)
{
    struct options *own = call->own;
    struct session *session = call->session;
    double seconds = call->request.seconds > 0 ? call->request.seconds : WATCH_SECONDS;
    int status;

    TRY(session_open(session, error));
    if (call->program.count || own->pid) {
        describe_run(session, KIND_WATCH);
        status = own->pid ? count_process(&session->env.host, (pid_t)own->pid, seconds,
                                          &evidence->program, error)
                          : count_one_run(call, evidence, error);
    } else {
        own->watch.seconds = seconds;
        own->watch.is_background = true;
        status = watch_run(call, &own->watch, error);
        if (status != STATUS_INTERRUPTED && !own->watch.sockets.count && !own->watch.domains.count)
            status = STATUS_OK;
    }
    PUSH(evidence->watches, session->result);
    if (host_has_symbol(&session->env.host, "bpf_arch_ibpb"))
        PUSH(session->result->host.features, BPF_BARRIER);
    session->result = NULL;
    return status ? status : time_on_each_core_type(call, evidence, error);
}

static int read_files(const struct call *call, struct evidence *evidence, struct error *error)
{
    struct results *costs = &evidence->costs;

    EACH(path, call->operands) {
        size_t first = costs->count;
        TRY(results_load(path, costs, error));
        for (size_t i = first; i < costs->count;) {
            if (costs->items[i]->kind == KIND_WATCH) {
                keep_watch(costs->items[i], &evidence->watches);
                costs->items[i] = costs->items[--costs->count];
                continue;
            }
            TRY(require_measured(costs->items[i], error));
            result_drop_document(costs->items[i]);
            i++;
        }
    }
    if (!evidence->watches.count && costs->count != 1)
        return FAIL(error, STATUS_USAGE,
                    "no file says how often the VMs exit; add a result of watch from each host");
    if (evidence->watches.count)
        return STATUS_OK;
    /* One measurement describes its own host, with no rates. */
    PUSH(evidence->watches, result_new(KIND_WATCH));
    result_copy_host(evidence->watches.items[0], costs->items[0]);
    return STATUS_OK;
}

/* Runs the command without any control and with each, and gives each control its row. */
static int measure_controls(struct call *call, struct evidence *evidence, struct result *result,
                            struct error *error)
{
    const struct options *own = call->own;
    const enum flag *uses = result->explanation->workload.uses;
    struct contest *repeats = &evidence->repeats;
    struct turn_taker plain = {.name = "no control"};
    struct result *comparison = NULL;
    int status = STATUS_OK;

    PUSH(plain.timings, evidence->counted_run);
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
        status = sides_compare(call->session, repeats, &comparison, error);
    const char *cause = comparison ? comparison->comparison->no_verdict : NULL;
    for (size_t i = 0; comparison && i < comparison->comparison->rows.count; i++) {
        struct interval share = comparison->comparison->rows.items[i]->main.percent;
        bool is_known = isfinite(share.high);
        explain_control(result, repeats->sides.items[i + 1].control, is_known ? share : NO_FIGURE,
                        is_known ? NULL
                                 : or_else(cause, "there were too few runs; give a longer --time"));
    }
    if (cause)
        result_warn(result, "The controls have no figure, because %s.", cause);
    result->partial = status != STATUS_OK;
    result->explanation->was_repeated = own->repeat;
    result->explanation->is_of_process = own->pid != 0;
    result_free(comparison);
    return status;
}

static int price(struct call *call, struct evidence *evidence, struct error *error)
{
    bool has_program = isfinite(evidence->program.seconds);
    struct fleet fleet = fleet_open();

    watches_merge(&evidence->watches, fleet.result);
    if (call->operands.count && evidence->costs.count > 1)
        add_unwatched(&evidence->watches, &evidence->costs);
    SCOPED struct texts repeats = {0};
    PUSH_ALL(repeats, fleet.result->warnings);
    EACH(result, evidence->costs) {
        fleet_add(&fleet, result);
    }
    struct result *costs = fleet_finish(&fleet);
    struct result *result =
        explain(costs, &evidence->watches, has_program ? &evidence->program : NULL);
    result_free(costs);
    PUSH_ALL(result->warnings, repeats);
    if (evidence->warning)
        result_warn(result, "%s", evidence->warning);
    call->session->result = result;
    int status = has_program ? measure_controls(call, evidence, result, error) : STATUS_OK;
    put_into_words(result);
    if (!call->operands.count && call->session->env.host.root[0])
        result_warn(
            result,
            "EXITBENCH_ROOT is set: the host is a recorded one, and the costs are this machine's.");
    call->session->complete = true;
    return status;
}

static int check_request(const struct call *call, struct error *error)
{
    const struct options *own = call->own;
    const bool given[] = {call->operands.count > 0, call->program.count > 0, own->pid > 0,
                          own->watch.sockets.count + own->watch.domains.count > 0};
    size_t ways = 0;

    for (size_t i = 0; i < COUNT(given); i++)
        ways += given[i] ? 1 : 0;
    if (ways > 1)
        return FAIL(error, STATUS_USAGE,
                    "explain takes one of these: files, a command after --, --pid, or VMs by --qmp "
                    "and --domain");
    if (own->repeat && !call->program.count)
        return FAIL(error, STATUS_USAGE, "--repeat runs a command many times; give one after --");
    if (own->work.prepare.count && !own->repeat)
        return FAIL(error, STATUS_USAGE, "--prepare runs before each repeat; add --repeat");
    return STATUS_OK;
}

static int run(struct call *call, struct error *error)
{
    struct evidence evidence = {0};

    TRY(check_request(call, error));
    schema_blank(&program_counts_schema, &evidence.program);
    call->keeps_output = call->program.count > 0;
    int status = call->operands.count ? read_files(call, &evidence, error)
                                      : look_at_this_host(call, &evidence, error);
    if (!status)
        status = price(call, &evidence, error);
    contest_free(&evidence.repeats);
    results_free(&evidence.costs);
    results_free(&evidence.watches);
    schema_release(&program_counts_schema, &evidence.program);
    return status;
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
        .measures = KIND_EXPLAIN, .run = run);
