/* The back end with no VM: the mitigation follows a system call, or nothing but itself. */
#include <unistd.h>

#include "host-vmm/sites/testbed.h"

static void list(const struct image *image, struct exit_types *exits)
{
    struct exit_type exit = {.needs = OFFERS_NO_GUEST, .expected.planned = true};

    (void)image;
    exit.name = "syscall";
    exit.summary = "no VM: getppid, a system call that does nearly nothing";
    exit.reach = REACH_SYSCALL;
    PUSH(*exits, exit);
    exit.name = "back-to-back";
    exit.summary = "no VM: the sequence alone, in a loop";
    exit.reach = REACH_NONE;
    PUSH(*exits, exit);
}

/* A run that also has real exits may have chosen that route, which needs a vCPU to call. */
static bool takes_kvm_route(const struct testbed *testbed)
{
    for (uint32_t treatment = 0; treatment < testbed->treatment_count; treatment++)
        if (testbed->in_play[treatment] && testbed->treatments[treatment].route.kind == ROUTE_KVM)
            return true;
    return false;
}

static int open_loop(struct testbed *testbed, struct error *error)
{
    struct machine machine = {.vcpu.fd = -1};
    struct hot_loop loop = {.code = &hot_nothing, .block.shape.answer = getppid()};

    if (testbed->exit->reach == REACH_SYSCALL)
        loop.code = &hot_getppid;
    if (takes_kvm_route(testbed))
        TRY(machine_open(&machine, &testbed->env->image, 0, NULL, error));
    loop.block.vcpu = machine.vcpu.fd;
    return testbed_open_loop(testbed, loop, error);
}

static int block(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                 struct counts *counts, struct error *error)
{
    counts->iterations = testbed_run_loop(testbed, block_plan, stamps, &counts->runs);
    if (counts->iterations != BLOCK_EXITS)
        return FAIL(error, STATUS_FAILED, "getppid gave %d, which is not the parent's id",
                    testbed->loop.block.result);
    return STATUS_OK;
}

BACKEND(.list = list, .open = open_loop, .block = block);
