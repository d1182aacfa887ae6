/* The guest site: in ring 0, right after the exiting instruction. The guest holds the clock. */
#include <string.h>

#include "host-vmm/sites/rig.h"

static int try(struct trial *trial, struct error *error)
{
    struct machine machine;
    uint32_t entries[ARENA_SLOTS];
    uint64_t random = 1;
    TRY(machine_open(&machine, &trial->setting->image, 0, &trial->sides[SIDE_ACTION].config,
                     error));
    TRY(stage_fill(machine.ram + machine.image->note.arena, trial->sides, SIDES, &random, entries,
                   error));
    struct abi_mailbox *mailbox = machine.mailbox;
    mailbox->entry = entries[SIDE_ACTION];
    mailbox->control = entries[SIDE_CONTROL];
    mailbox->index = trial->probe;
    for (int i = 0; i < TRIAL_CALLS; i++) {
        TRY(machine_command(&machine, COMMAND_TRIAL, NULL, error));
        TRY(trial_check_registers((uint32_t)mailbox->value, error));
    }
    if (trial->probe)
        TRY(machine_command(&machine, COMMAND_EFFECT, NULL, error));
    trial->effect = mailbox->effect;
    trial->runs = mailbox->runs[SIDE_ACTION];
    return STATUS_OK;
}

int guest_time_block(struct rig *rig, struct turn turn, struct stamp *stamps, uint64_t *runs,
                     struct error *error)
{
    struct rig_guest *guest = rig->guest_of[turn.cell];
    struct machine *machine = &guest->machine;
    bool times_probe = turn.direct && rig->cells[turn.cell].probe_code.size;
    size_t slot = times_probe ? rig->cell_count : turn.cell;
    uint64_t interruptions = machine->interruptions;
    machine->mailbox->entry = guest->entries[slot];
    machine->mailbox->runs[slot] = 0;
    TRY(machine_command(machine, turn.direct ? COMMAND_DIRECT : COMMAND_BLOCK, rig->exit, error));
    *runs = machine->mailbox->runs[slot];
    memcpy(stamps, machine->mailbox->stamps, sizeof(machine->mailbox->stamps));
    /* The guest cannot tell which sample was hit, so the whole block goes. */
    if (machine->interruptions != interruptions || sched_getcpu() != rig->cpu)
        for (size_t i = 0; i < BLOCK_EXITS; i++)
            stamps[i].interrupted = 1;
    return STATUS_OK;
}

SITE_DRIVER(guest, .try = try, .time_block = guest_time_block);
