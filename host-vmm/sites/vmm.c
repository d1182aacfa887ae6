/* The vmm site: in this process, right after KVM_RUN or a system call returns. */
#include <string.h>

#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/code_area.h"
#include "host-vmm/sites/driver.h"

static int try_side(struct code_area *area, size_t side, struct error *error)
{
    const struct route *route = &area->routes[side];
    uint32_t answer =
        trial_call(area->callables[side].context, area->runs, area->callables[side].run);
    TRY(trial_check_registers(answer, error));
    if (!route->refusals)
        return STATUS_OK;
    return FAIL(error, STATUS_UNAVAILABLE, "the kernel refuses it (%s)",
                route->answer < 0 ? strerror((int)-route->answer) : "KVM does not take this MSR");
}

static int try(struct trial *trial, struct error *error)
{
    const struct host *host = &trial->env->host;
    struct machine machine = {.vcpu.fd = -1};
    struct code_area area;
    uint64_t random = 1;
    if (trial->sides[SIDE_ACTION].route.kind == ROUTE_KVM)
        TRY(machine_open(&machine, &trial->env->image, 0, NULL, error));
    TRY(code_area_open(&area, trial->sides, SIDES, host, machine.vcpu.fd, &random, error));
    for (size_t i = 0; i < TRIAL_CALLS * SIDES; i++)
        TRY(try_side(&area, i % SIDES, error));
    if (trial->probe)
        trial->effect = effect_measure(trial->probe, area.callables[SIDE_ACTION],
                                       area.callables[SIDE_CONTROL], area.runs);
    if (trial->sides[SIDE_ACTION].route.kind)
        effect_on_control(area.callables[SIDE_ACTION], area.callables[SIDE_CONTROL], area.runs,
                          trial->cold_calls);
    trial->runs = area.runs[SIDE_ACTION];
    return STATUS_OK;
}

SITE_DRIVER(vmm, .try = try, .is_option = true);
/* The same place in a VMM that is not ours, where host-vmm/preload runs the blocks. */
SITE_DRIVER(preload, .try = try);
