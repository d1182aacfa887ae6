/*
 * The back end whose KVM_RUN a pending signal stops at its last check, so that the guest never
 * runs. The kernel arms its own barrier only after a real exit, which makes this path free of it.
 */
#include <errno.h>

#include "host-vmm/sites/rig.h"

static void list(const struct image *image, struct exit_types *exits)
{
    struct exit_type exit = {
        .name = "cancelled",
        .summary = "KVM_RUN stopped just before it enters the guest",
        .reach = REACH_KVM_RUN,
        .needs = OFFERS_NO_GUEST,
        .expected = {.planned = true, .user_exits = true, .signal_exits = true}};

    (void)image;
    PUSH(*exits, exit);
}

static int open_loop(struct rig *rig, struct error *error)
{
    struct machine *machine = allocate(1, sizeof(*machine));

    rig->state = machine;
    TRY(machine_open(machine, &rig->setting->image, 0, rig->config, error));
    if (!machine->vcpu.stat_at[STAT_SIGNAL_EXITS])
        return FAIL(error, STATUS_UNAVAILABLE, "its proof needs KVM's statistics (Linux 5.14)");
    TRY(machine_cancel_entries(machine, true, error));
    struct exit_shape shape = bare_shape(machine->vcpu.run, KVM_EXIT_INTR);
    shape.answer = -EINTR;
    return rig_open_loop(rig, hot_loop_on(machine, shape), error);
}

static int block(struct rig *rig, struct turn turn, struct stamp *stamps, struct counts *counts,
                 struct error *error)
{
    const struct machine *machine = rig->state;
    const struct vcpu *vcpu = &machine->vcpu;
    uint64_t returns = counted(vcpu, STAT_RETURNS), exits = counted(vcpu, STAT_EXITS),
             signals = counted(vcpu, STAT_SIGNAL_EXITS);

    counts->user_exits = rig_run_loop(rig, turn, stamps, &counts->runs);
    TRY(hot_loop_check(&rig->loop, machine, counts->user_exits, error));
    counts->iterations = counted(vcpu, STAT_RETURNS) - returns;
    counts->kvm_exits = counted(vcpu, STAT_EXITS) - exits;
    counts->signal_exits = counted(vcpu, STAT_SIGNAL_EXITS) - signals;
    return STATUS_OK;
}

BACKEND(.needs_kvm = true, .list = list, .open = open_loop, .block = block);
