/*
 * The back end whose KVM_RUN a pending signal stops at its last check, so that the guest never
 * runs. The kernel arms its own barrier only after a real exit, which makes this path free of it.
 */
#include "host-vmm/sites/testbed.h"

static int open_loop(struct testbed *testbed)
{
    struct machine *machine = allocate(1, sizeof(*machine));

    testbed->state = machine;
    TRY(machine_open(machine, &testbed->env->image, 0, testbed->config));
    if (!machine->vcpu.stat_at[STAT_SIGNAL_EXITS])
        return UNAVAILABLE("its proof needs KVM's statistics (Linux 5.14)");
    TRY(machine_cancel_entries(machine, true));
    struct exit_shape shape = bare_shape(machine->vcpu.run, KVM_EXIT_INTR);
    shape.answer = -EINTR;
    return testbed_open_loop(testbed, hot_loop_on(machine, shape));
}

static int block(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                 struct counts *counts)
{
    const struct machine *machine = testbed->state;
    const struct vcpu *vcpu = &machine->vcpu;
    uint64_t returns = counted(vcpu, STAT_RETURNS), exits = counted(vcpu, STAT_EXITS),
             signals = counted(vcpu, STAT_SIGNAL_EXITS);

    counts->user_exits = testbed_run_loop(testbed, block_plan, stamps, &counts->runs);
    TRY(hot_loop_check(&testbed->loop, machine, counts->user_exits));
    counts->iterations = counted(vcpu, STAT_RETURNS) - returns;
    counts->kvm_exits = counted(vcpu, STAT_EXITS) - exits;
    counts->signal_exits = counted(vcpu, STAT_SIGNAL_EXITS) - signals;
    return STATUS_OK;
}

BACKEND(.needs_kvm = true, .open = open_loop, .block = block,
        .exits = {{.name = "cancelled",
                   .summary = "KVM_RUN stopped just before it enters the guest",
                   .reach = REACH_KVM_RUN,
                   .needs = OFFERS_NO_GUEST,
                   .expected = {.planned = true, .user_exits = true, .signal_exits = true}}});
