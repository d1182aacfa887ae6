/* Makes a launch's VMs, and counts around each of its blocks. */
#include "host-vmm/sites/rig.h"

#include "guest/shared/random.h"
#include "host-vmm/base/child.h"

uint32_t exit_needs(const struct abi_exit *exit)
{
    if (exit->kind == EXIT_KIND_NONE)
        return OFFERS_NO_EXIT;
    if (exit->kind == EXIT_KIND_CANCELLED)
        return OFFERS_CANCELLED;
    return exit_reaches_userspace(exit) ? 0 : OFFERS_KERNEL_EXITS;
}

static int add_peer(const struct rig *rig, struct machine *machine, struct error *error)
{
    int cpu = cpu_for_peer(&rig->setting->host, rig->cpu);

    if (cpu < 0)
        return FAIL(error, STATUS_UNAVAILABLE, "its second vCPU needs a second CPU");
    /* Each further VM would bring one more thread that spins on that CPU. */
    if (rig->guest_count > 1 && rig->exit->traits & EXIT_PEER_TURNS)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "it cannot share a run with a guest configuration; leave those out");
    return machine_add_peer(machine, cpu, error);
}

static int add_guest(struct rig *rig, const struct guest_config *config, struct error *error)
{
    if (rig->guest_count == MAX_GUESTS)
        return FAIL(error, STATUS_FAILED,
                    "more than %d guest configurations in one run; measure fewer at once",
                    MAX_GUESTS);
    struct rig_guest *guest = &rig->guests[rig->guest_count++];
    TRY(machine_open(&guest->machine, &rig->setting->image, rig->exit->facilities, config, error));
    if (rig->exit->peer)
        TRY(add_peer(rig, &guest->machine, error));
    TRY(machine_prepare(&guest->machine, rig->exit, error));
    guest->tsc_offset = tsc_offset(&guest->machine);
    child_alive();
    return STATUS_OK;
}

static int place_in_guests(struct rig *rig, struct error *error)
{
    uint64_t seed = random_next(&rig->random);
    for (struct rig_guest *guest = rig->guests; guest < rig->guests + rig->guest_count; guest++) {
        /* Every guest gets the same placement, so that it cancels between two of them. */
        uint64_t placement = seed;
        TRY(stage_fill(guest->machine.ram + rig->setting->image.note.arena, rig->cells,
                       rig->cell_count, &placement, guest->entries, error));
    }
    return STATUS_OK;
}

int rig_open(struct rig *rig, struct error *error)
{
    const char *module = rig->setting->host.module;
    rig->driver = site_driver(rig->setting->site);
    /* A software KVM handles many of the guest's exits inside one of its own. */
    rig->counts_exits = same_text(module, "vmx") || same_text(module, "svm");
    if (rig->exit->kind == EXIT_KIND_CANCELLED &&
        site_refuses(rig->setting->site, OFFERS_CANCELLED))
        return FAIL(error, STATUS_UNAVAILABLE, "%s",
                    site_refuses(rig->setting->site, OFFERS_CANCELLED));
    TRY(cpu_pin(rig->cpu, error));
    TRY(add_guest(rig, rig->config, error));
    for (uint32_t cell = 0; cell < rig->cell_count; cell++) {
        rig->guest_of[cell] = &rig->guests[0];
        if (rig->in_play[cell] && rig->own_guest[cell]) {
            rig->guest_of[cell] = &rig->guests[rig->guest_count];
            TRY(add_guest(rig, &rig->cells[cell].config, error));
        }
    }
    return rig->driver->open ? rig->driver->open(rig, error) : STATUS_OK;
}

int rig_move(struct rig *rig, struct error *error)
{
    if (rig->streaming)
        TRY(stage_move(&rig->stage, rig->cells, rig->cell_count, &rig->random, error));
    return place_in_guests(rig, error);
}

int rig_idle(struct rig *rig, uint32_t cell, struct error *error)
{
    if (rig->streaming && !rig->own_guest[cell])
        return STATUS_OK;
    return machine_command(&rig->guest_of[cell]->machine, COMMAND_NOTHING, NULL, error);
}

static struct counts read_counters(const struct rig *rig, const struct machine *machine)
{
    if (rig->exit->kind == EXIT_KIND_CANCELLED)
        return (struct counts){.iterations = counted(&machine->vcpu, STAT_RETURNS),
                               .user_exits = machine->user_exits,
                               .kvm_exits = counted(&machine->vcpu, STAT_EXITS),
                               .signal_exits = counted(&machine->vcpu, STAT_SIGNAL_EXITS)};
    return (struct counts){.iterations = machine->mailbox->iterations,
                           .user_exits = machine->user_exits,
                           .interrupts = machine->mailbox->interrupts,
                           .peer_turns = machine->mailbox->peer_turns,
                           .kvm_exits =
                               rig->counts_exits ? counted(&machine->vcpu, STAT_EXITS) : 0};
}

/* Here and not only after the launch, so that a trial finds a KVM that loses them. */
static int check_answers(const struct abi_exit *exit, const struct counts *counts,
                         struct error *error)
{
    if (counts->interrupts != (exit->traits & EXIT_INTERRUPTS ? BLOCK_EXITS : 0))
        return FAIL(error, STATUS_FAILED, "the counts disagree: %d iterations took %lu interrupts",
                    BLOCK_EXITS, counts->interrupts);
    if (counts->peer_turns != (exit->traits & EXIT_PEER_TURNS ? BLOCK_EXITS : 0))
        return FAIL(error, STATUS_FAILED,
                    "the counts disagree: in %d iterations the second vCPU took %lu turns",
                    BLOCK_EXITS, counts->peer_turns);
    return STATUS_OK;
}

int rig_block(struct rig *rig, struct turn turn, struct stamp *stamps, struct counts *counts,
              struct error *error)
{
    const struct machine *machine = &rig->guest_of[turn.cell]->machine;
    struct counts before = read_counters(rig, machine);
    uint64_t runs;
    TRY(rig->driver->time_block(rig, turn, stamps, &runs, error));
    child_alive();
    if (machine->event >= 0 && counted_events(machine) != BLOCK_EXITS)
        return FAIL(error, STATUS_FAILED,
                    "the counts disagree: the eventfd was not signalled once for each iteration");
    struct counts after = read_counters(rig, machine);
    *counts = (struct counts){.planned = BLOCK_EXITS,
                              .iterations = after.iterations - before.iterations,
                              .user_exits = after.user_exits - before.user_exits,
                              .runs = runs,
                              .kvm_exits = after.kvm_exits - before.kvm_exits,
                              .signal_exits = after.signal_exits - before.signal_exits,
                              .interrupts = after.interrupts - before.interrupts,
                              .peer_turns = after.peer_turns - before.peer_turns};
    return check_answers(rig->exit, counts, error);
}

int rig_close(struct rig *rig, struct error *error)
{
    size_t first_with_clock = 0;
    if (rig->streaming) {
        TRY(stream_end(&rig->stream, error));
        first_with_clock = 1;
    }
    for (size_t i = first_with_clock; i < rig->guest_count; i++)
        if (tsc_offset(&rig->guests[i].machine) != rig->guests[i].tsc_offset)
            return FAIL(error, STATUS_FAILED,
                        "KVM moved the guest's TSC during the run, as it does when the host's is "
                        "unstable; see the doctor command");
    return STATUS_OK;
}
