/* Hands each step of a launch to the exit's back end, and runs the hot loop for it. */
#include "host-vmm/sites/testbed.h"

#include "lib/base/child.h"
#include "lib/method/random.h"

int testbed_open(struct testbed *testbed, struct error *error)
{
    const char *refusal = site_refuses(testbed->env->site, testbed->exit->needs & OFFERS_NO_GUEST);

    /* Not even the baseline can run at a site that is inside the guest. */
    if (refusal)
        return FAIL(error, STATUS_UNAVAILABLE, "%s", refusal);
    TRY(cpu_pin(testbed->cpu, error));
    return testbed->exit->backend->open(testbed, error);
}

int testbed_move(struct testbed *testbed, struct error *error)
{
    if (testbed->loop.code)
        TRY(code_area_move(&testbed->area, testbed->treatments, testbed->treatment_count,
                           &testbed->random, error));
    return testbed->exit->backend->move ? testbed->exit->backend->move(testbed, error) : STATUS_OK;
}

int testbed_block(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                  struct counts *counts, struct error *error)
{
    *counts = (struct counts){.planned = BLOCK_EXITS};
    TRY(testbed->exit->backend->block(testbed, block_plan, stamps, counts, error));
    child_alive();
    return STATUS_OK;
}

int testbed_idle(struct testbed *testbed, struct error *error)
{
    return testbed->exit->backend->idle ? testbed->exit->backend->idle(testbed, error) : STATUS_OK;
}

int testbed_close(struct testbed *testbed, struct error *error)
{
    return testbed->exit->backend->close ? testbed->exit->backend->close(testbed, error)
                                         : STATUS_OK;
}

int testbed_open_loop(struct testbed *testbed, struct hot_loop loop, struct error *error)
{
    TRY(code_area_open(&testbed->area, testbed->treatments, testbed->treatment_count,
                       &testbed->env->host, loop.block.vcpu, &testbed->random, error));
    testbed->loop = loop;
    hot_loop_place(&testbed->loop, testbed->area.loops, testbed->area.runs);
    return STATUS_OK;
}

uint32_t testbed_run_loop(struct testbed *testbed, struct block_plan block_plan,
                          struct stamp *stamps, uint64_t *runs)
{
    struct code_area *area = &testbed->area;
    struct route *route = &area->routes[block_plan.treatment];

    area->runs[block_plan.treatment] = 0;
    route->refusals = 0;
    uint32_t events = hot_loop_run(&testbed->loop, area->callables[block_plan.treatment],
                                   block_plan.direct, stamps);
    *runs = area->runs[block_plan.treatment] - route->refusals;
    route_restore(route);
    return events;
}

/* A run that also has real exits may have chosen that route, which needs a vCPU to call. */
static bool takes_kvm_route(const struct testbed *testbed)
{
    for (uint32_t treatment = 0; treatment < testbed->treatment_count; treatment++)
        if (testbed->in_play[treatment] && testbed->treatments[treatment].route.kind == ROUTE_KVM)
            return true;
    return false;
}

int testbed_open_process(struct testbed *testbed, struct hot_loop loop, struct error *error)
{
    struct machine machine = {.vcpu.fd = -1};

    if (takes_kvm_route(testbed))
        TRY(machine_open(&machine, &testbed->env->image, 0, NULL, error));
    loop.block.vcpu = machine.vcpu.fd;
    return testbed_open_loop(testbed, loop, error);
}

int testbed_process_block(struct testbed *testbed, struct block_plan block_plan,
                          struct stamp *stamps, struct counts *counts, struct error *error)
{
    counts->iterations = testbed_run_loop(testbed, block_plan, stamps, &counts->runs);
    if (counts->iterations != BLOCK_EXITS)
        return FAIL(error, STATUS_FAILED, "a system call of the loop gave the unexpected answer %d",
                    testbed->loop.block.result);
    return STATUS_OK;
}
