/* The vmm site: in this process, right after KVM_RUN returns. The host holds the clock. */
#include <string.h>

#include "host-vmm/sites/rig.h"

static int try_side(struct stage *stage, size_t side, struct error *error)
{
    const struct route *route = &stage->routes[side];
    uint32_t answer = trial_call(stage->arms[side].context, stage->runs, stage->arms[side].run);
    TRY(trial_check_registers(answer, error));
    if (!route->refusals)
        return STATUS_OK;
    return FAIL(error, STATUS_UNAVAILABLE, "the kernel refuses it (%s)",
                route->answer < 0 ? strerror((int)-route->answer) : "KVM does not take this MSR");
}

static int try(struct trial *trial, struct error *error)
{
    const struct host *host = &trial->setting->host;
    struct machine machine = {.vcpu.fd = -1};
    struct stage stage;
    uint64_t random = 1;
    if (trial->sides[SIDE_ACTION].route.kind == ROUTE_KVM)
        TRY(machine_open(&machine, &trial->setting->image, 0, NULL, error));
    TRY(stage_open(&stage, trial->sides, SIDES, host, machine.vcpu.fd, &random, error));
    for (size_t i = 0; i < TRIAL_CALLS * SIDES; i++)
        TRY(try_side(&stage, i % SIDES, error));
    if (trial->probe)
        trial->effect = effect_measure(trial->probe, stage.arms[SIDE_ACTION],
                                       stage.arms[SIDE_CONTROL], stage.runs);
    if (trial->sides[SIDE_ACTION].route.kind)
        effect_on_control(stage.arms[SIDE_ACTION], stage.arms[SIDE_CONTROL], stage.runs,
                          trial->cold_calls);
    trial->runs = stage.runs[SIDE_ACTION];
    return STATUS_OK;
}

static int open_stream(struct rig *rig, struct error *error)
{
    struct machine *machine = &rig->guests[0].machine;
    rig->streaming = !site_refuses(rig->setting->site, exit_needs(rig->exit));
    if (!rig->streaming)
        return STATUS_OK;
    TRY(stage_open(&rig->stage, rig->cells, rig->cell_count, &rig->setting->host, machine->vcpu.fd,
                   &rig->random, error));
    return stream_begin(&rig->stream, machine, rig->exit, rig->stage.loops, rig->stage.runs, error);
}

static int time_block(struct rig *rig, struct turn turn, struct stamp *stamps, uint64_t *runs,
                      struct error *error)
{
    struct stage *stage = &rig->stage;
    struct route *route = &stage->routes[turn.cell];
    if (!rig->streaming || rig->own_guest[turn.cell])
        return guest_time_block(rig, turn, stamps, runs, error);
    stage->runs[turn.cell] = 0;
    route->refusals = 0;
    TRY(stream_block(&rig->stream, stage->arms[turn.cell], turn.direct, stamps, error));
    *runs = stage->runs[turn.cell] - route->refusals;
    route_restore(route);
    return STATUS_OK;
}

SITE_DRIVER(vmm, .try = try, .open = open_stream, .time_block = time_block);
/* The same place in a VMM that is not ours, where host-vmm/preload runs the blocks. */
SITE_DRIVER(preload, .try = try);
