/* The guest site: in ring 0, right after the exiting instruction. The guest holds the clock. */
#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/code_area.h"
#include "host-vmm/sites/driver.h"

static int try(struct trial *trial)
{
    struct machine machine;
    uint32_t entries[ARENA_SLOTS];
    uint64_t random = 1;
    if (trial->env->no_kvm)
        return UNAVAILABLE(NEEDS_KVM);
    TRY(machine_open(&machine, &trial->env->image, 0, &trial->sides[SIDE_ACTION].config));
    TRY(code_area_fill(machine.ram + machine.image->note.arena, trial->sides, SIDES, &random,
                       entries));
    struct abi_mailbox *mailbox = machine.mailbox;
    mailbox->entry = entries[SIDE_ACTION];
    mailbox->control = entries[SIDE_CONTROL];
    mailbox->index = trial->probe;
    for (int i = 0; i < TRIAL_CALLS; i++) {
        TRY(machine_command(&machine, COMMAND_TRIAL, NULL));
        TRY(trial_check_registers((uint32_t)mailbox->value));
    }
    if (trial->probe)
        TRY(machine_command(&machine, COMMAND_EFFECT, NULL));
    trial->effect = mailbox->effect;
    trial->runs = mailbox->runs[SIDE_ACTION];
    return STATUS_OK;
}

SITE_DRIVER(guest, .try = try, .is_option = true);
