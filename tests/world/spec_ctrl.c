/*
 * Guests that have a SPEC_CTRL, for `isolation`.
 *
 *   bits=N        the bits that it has; without this setting, guests are real
 *   host_msr=N    the host's value, which otherwise cannot be read
 *   refused=N     the bits that a guest may not set; forgotten=N, those that it does not keep
 *   leak=WHEN     exits, userspace or migration give the guest the host's value; with vm, all
 *                 guests share one register; with host, the host is left with the guest's
 */
#include "host-vmm/host/host.h"
#include "host-vmm/kvm/machine.h"
#include "lib/base/text.h"
#include "tests/world/world.h"

/* Each CPU's check is a process of its own, so these start afresh. */
static struct abi_mailbox mailboxes[2];
static uint64_t registers[2], last_written;
static int opened, written_on = -1;

static bool leaks(const char *when)
{
    return starts_with(or_else(setting_text("leak"), ""), when);
}

static uint64_t bits_of(const char *name)
{
    return (uint64_t)setting(name, 0);
}

static uint64_t *register_of(const struct machine *machine)
{
    return &registers[leaks("vm") ? 0 : machine->vm];
}

int __real_machine_open(struct machine *machine, const struct image *image, uint32_t facilities,
                        const struct guest_config *config);
WRAPPED(int, machine_open, struct machine *machine, const struct image *image, uint32_t facilities,
        const struct guest_config *config)
{
    if (!setting_text("bits"))
        return __real_machine_open(machine, image, facilities, config);
    *machine = (struct machine){.vm = opened, .mailbox = &mailboxes[opened]};
    machine->cpu.spec_ctrl_bits = (uint32_t)bits_of("bits");
    opened++;
    return STATUS_OK;
}

int __real_machine_command(struct machine *machine, enum abi_command command,
                           const struct abi_exit *exit);
WRAPPED(int, machine_command, struct machine *machine, enum abi_command command,
        const struct abi_exit *exit)
{
    struct abi_mailbox *mailbox = machine->mailbox;

    if (!opened)
        return __real_machine_command(machine, command, exit);
    if (mailbox->value & bits_of("refused"))
        return FAILED("it faulted");
    mailbox->value &= ~bits_of("forgotten");
    *register_of(machine) = last_written = mailbox->value;
    mailbox->value_after_exits = leaks("exits") ? bits_of("host_msr") : mailbox->value;
    written_on = world()->cpu;
    return STATUS_OK;
}

int __real_machine_rdmsr(struct machine *machine, uint32_t index, uint64_t *value);
WRAPPED(int, machine_rdmsr, struct machine *machine, uint32_t index, uint64_t *value)
{
    if (!opened)
        return __real_machine_rdmsr(machine, index, value);
    bool is_lost = leaks("userspace") || (leaks("migration") && world()->cpu != written_on);
    *value = is_lost ? bits_of("host_msr") : *register_of(machine);
    return STATUS_OK;
}

int __real_msr_read(const struct host *host, int number, uint32_t index, uint64_t *value);
WRAPPED(int, msr_read, const struct host *host, int number, uint32_t index, uint64_t *value)
{
    if (!setting_text("host_msr"))
        return __real_msr_read(host, number, index, value);
    if (number != world()->cpu)
        return FAILED("CPU %d was read from CPU %d", number, world()->cpu);
    *value = leaks("host") && written_on >= 0 ? last_written : bits_of("host_msr");
    return STATUS_OK;
}
