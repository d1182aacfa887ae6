/* The vmm site: in this process, right after KVM_RUN or a system call returns. */
#include <string.h>

#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/driver.h"
#include "host-vmm/sites/stage.h"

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

SITE_DRIVER(vmm, .try = try, .is_option = true);
/* The same place in a VMM that is not ours, where host-vmm/preload runs the blocks. */
SITE_DRIVER(preload, .try = try);
