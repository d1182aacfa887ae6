/* `explain`: what the mitigations cost this host, or the hosts of some files, in plain words. */
#include "bench/price/explain.h"

#include "bench/cli/files.h"
#include "bench/commands/watch/watcher.h"
#include "bench/compare/fleet.h"
#include "bench/figures/without_barrier.h"
#include "bench/sources/auxiliary_run.h"

#define WATCH_SECONDS 2.0
#define SECONDS_AN_EXIT 2.0

struct options {
    struct watch_options watch;
};

struct evidence {
    struct results costs, watches;
};

/* Times what the kernel runs on any of those events. */
static int time_steps(const struct session *session, uint32_t events, const char *const *exits,
                      struct results *costs, struct error *error)
{
    struct kernel_schedule schedule = kernel_schedule_of(&session->env.host.vulnerabilities);
    struct auxiliary_run run = {.site = "vmm", .exits = exits, .seconds = SECONDS_AN_EXIT};
    SCOPED struct texts names = {0};
    struct result *result;

    for (enum kernel_action action = 0; action < KERNEL_ACTIONS; action++)
        if (mitigation_of_action(action) && schedule.events[action] & events)
            PUSH(names, mitigation_of_action(action));
    if (!names.count && !(events & ON_SYSCALL))
        return STATUS_OK;
    PUSH(names, NULL);
    run.mitigations = names.items;
    run.seconds *= exits[1] ? 2 : 1;
    TRY(auxiliary_run(session, run, &result, error));
    if (!result)
        return STATUS_OK;
    add_costs_without_barrier(result, NULL);
    PUSH(*costs, result);
    return STATUS_OK;
}

/* The watch comes first, so that it does not count our own VMs and system calls. */
static int look_at_this_host(struct call *call, struct evidence *evidence, struct error *error)
{
    struct watch_options *watch = &((struct options *)call->own)->watch;
    struct session *session = call->session;

    watch->seconds = WATCH_SECONDS;
    watch->is_background = true;
    TRY(session_open(session, error));
    int status = watch_run(call, watch, error);
    PUSH(evidence->watches, session->result);
    session->result = NULL;
    if (status == STATUS_INTERRUPTED || (status && watch->sockets.count + watch->domains.count))
        return status;
    TRY(session_try_kvm(session, error));
    bool has_barrier = kernel_barrier_of(&session->env.host.vulnerabilities).reach;
    if (!session->env.no_kvm)
        TRY(time_steps(session, ON_AN_EXIT | ON_DEVICE_VM,
                       (const char *[]){"outl", has_barrier ? "cancelled" : NULL, NULL},
                       &evidence->costs, error));
    session->env.uses_kvm = false;
    return time_steps(session, UINT32_MAX, (const char *[]){"syscall", NULL}, &evidence->costs,
                      error);
}

static int read_files(const struct call *call, struct evidence *evidence, struct error *error)
{
    EACH(path, call->operands) {
        size_t first = evidence->costs.count;
        TRY(results_load(path, &evidence->costs, error));
        if (evidence->costs.count > first && evidence->costs.items[first]->kind == KIND_WATCH &&
            evidence->costs.count == first + 1)
            keep_watch(evidence->costs.items[--evidence->costs.count], &evidence->watches);
        for (size_t i = first; i < evidence->costs.count; i++) {
            TRY(require_measured(evidence->costs.items[i], error));
            result_drop_document(evidence->costs.items[i]);
        }
    }
    if (!evidence->watches.count && evidence->costs.count != 1)
        return FAIL(error, STATUS_USAGE,
                    "no file says how often the VMs exit; add a result of watch from each host");
    if (evidence->watches.count)
        return STATUS_OK;
    /* One measurement describes its own host, with no rates. */
    PUSH(evidence->watches, result_new(KIND_WATCH));
    result_copy_host(evidence->watches.items[0], evidence->costs.items[0]);
    return STATUS_OK;
}

static int run(struct call *call, struct error *error)
{
    struct evidence evidence = {0};
    int status = call->operands.count ? read_files(call, &evidence, error)
                                      : look_at_this_host(call, &evidence, error);

    if (!status) {
        struct fleet fleet = fleet_open();
        EACH(result, evidence.costs) {
            fleet_add(&fleet, result);
        }
        struct result *costs = fleet_finish(&fleet);
        call->session->result = explain(costs, &evidence.watches);
        call->session->complete = true;
        result_free(costs);
    }
    if (!status && !call->operands.count && call->session->env.host.root[0])
        result_warn(
            call->session->result,
            "EXITBENCH_ROOT is set: the host is a recorded one, and the costs are this machine's.");
    results_free(&evidence.costs);
    results_free(&evidence.watches);
    return status;
}

static const struct option_spec options[] = {
    {"qmp", "SOCKET", "count a QEMU's exits without root", parse_list, AT(watch.sockets)},
    {"domain", "LIST", "count those of libvirt's VMs", parse_list, AT(watch.domains)},
    {0},
};

COMMAND(.name = "explain", .usage = "explain [FILE...]",
        .summary = "in plain words: what do security fixes cost here?", .rank = 5,
        .example = "explain results/*.json --format=html", .traits = COMMAND_STARTS_PROCESSES,
        .most_operands = SIZE_MAX, .options = options, .options_size = sizeof(struct options),
        .run = run);
