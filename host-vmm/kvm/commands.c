/* Talks to the guest through the mailbox. Nothing here is inside the host's timing. */
#include <sys/ioctl.h>

#include "host-vmm/kvm/machine.h"

/* An exit without an answer gets a harmless place for one, so that loops need no branch. */
static uint64_t *unused_reply(struct kvm_run *run)
{
    return (uint64_t *)&run->padding[128];
}

struct exit_shape bare_shape(struct kvm_run *run, uint32_t reason)
{
    return (struct exit_shape){&run->exit_reason, unused_reply(run), reason, reason, 0};
}

struct exit_shape exit_shape(struct kvm_run *run, const struct abi_exit *exit)
{
    uint64_t *unused = unused_reply(run);
    const uint32_t *first_word = (const uint32_t *)run->padding;
    switch (exit->kind) {
    case EXIT_KIND_PORT_OUT:
    case EXIT_KIND_PORT_IN: {
        uint32_t direction = exit->kind == EXIT_KIND_PORT_OUT ? KVM_EXIT_IO_OUT : KVM_EXIT_IO_IN;
        return (struct exit_shape){first_word, unused, KVM_EXIT_IO,
                                   direction | 4 << 8 | exit->address << 16, 0};
    }
    case EXIT_KIND_MMIO:
        return (struct exit_shape){first_word, unused, KVM_EXIT_MMIO, exit->address, 0};
    case EXIT_KIND_HALT:
        return bare_shape(run, KVM_EXIT_HLT);
    case EXIT_KIND_HYPERCALL:
        return (struct exit_shape){first_word, (uint64_t *)&run->hypercall.ret, KVM_EXIT_HYPERCALL,
                                   exit->address, 0};
    default:
        return (struct exit_shape){&run->msr.index, (uint64_t *)&run->msr.error, KVM_EXIT_X86_WRMSR,
                                   exit->address, 0};
    }
}

static bool at_doorbell(const struct kvm_run *run)
{
    return run->exit_reason == KVM_EXIT_IO && run->io.port == ABI_DOORBELL_PORT;
}

int machine_surprise(const struct machine *machine)
{
    const struct abi_mailbox *mailbox = machine->mailbox;
    const struct kvm_run *run = machine->vcpu.run;
    if (at_doorbell(run) && mailbox->status == ABI_FAULT)
        return FAILED("the guest faults with exception %lu%s at %#lx", mailbox->fault_vector,
                      exception_name(mailbox->fault_vector), mailbox->fault_address);
    if (at_doorbell(run))
        return FAILED("the guest stopped before its work was done");
    switch (run->exit_reason) {
    case KVM_EXIT_SHUTDOWN:
        return FAILED("the guest triple-faults");
    case KVM_EXIT_HLT:
        return FAILED("the guest halts");
    case KVM_EXIT_INTERNAL_ERROR:
        return FAILED("this KVM cannot run one of the guest's instructions");
    case KVM_EXIT_FAIL_ENTRY:
        return FAILED("the CPU refused to enter the guest (reason %#llx)",
                      run->fail_entry.hardware_entry_failure_reason);
    default:
        return FAILED("the guest made an unexpected exit (KVM exit reason %u)", run->exit_reason);
    }
}

int machine_resume(struct machine *machine, const struct abi_exit *expected)
{
    struct kvm_run *run = machine->vcpu.run;
    struct exit_shape shape = {0};
    if (expected && exit_reaches_userspace(expected))
        shape = exit_shape(run, expected);
    for (;;) {
        if (ioctl(machine->vcpu.fd, KVM_RUN, 0) != 0) {
            if (errno != EINTR)
                return FAILED("KVM_RUN failed: %s", strerror(errno));
            machine->interruptions++;
        } else if (shape.key && run->exit_reason == shape.reason && *shape.key == shape.key_value) {
            *shape.reply = 0;
            machine->user_exits++;
        } else {
            return at_doorbell(run) && machine->mailbox->status == ABI_DONE
                       ? STATUS_OK
                       : machine_surprise(machine);
        }
    }
}

void machine_post(struct machine *machine, enum abi_command command, const struct abi_exit *exit)
{
    machine->mailbox->command = command;
    machine->mailbox->status = ABI_PENDING;
    machine->mailbox->stop = 0;
    if (exit)
        machine->mailbox->index = (uint32_t)(exit - machine->image->exits);
}

int machine_command(struct machine *machine, enum abi_command command, const struct abi_exit *exit)
{
    machine_post(machine, command, exit);
    return machine_resume(machine, exit);
}

int machine_prepare(struct machine *machine, const struct abi_exit *exit)
{
    if (!exit->prepare && !exit->peer)
        return STATUS_OK;
    int status = machine_command(machine, COMMAND_PREPARE, exit);
    if (status && machine->mailbox->status == ABI_FAULT)
        return UNAVAILABLE("this KVM gives guests no %s", exit->needs);
    return status;
}

int machine_rdmsr(struct machine *machine, uint32_t index, uint64_t *value)
{
    machine->mailbox->index = index;
    if (machine_command(machine, COMMAND_RDMSR, NULL))
        return UNAVAILABLE("reading MSR %#x, %s", index, error_text());
    *value = machine->mailbox->value;
    return STATUS_OK;
}

int machine_wrmsr(struct machine *machine, uint32_t index, uint64_t value)
{
    machine->mailbox->index = index;
    machine->mailbox->value = value;
    if (machine_command(machine, COMMAND_WRMSR, NULL))
        return UNAVAILABLE("writing %#lx to MSR %#x, %s", value, index, error_text());
    return STATUS_OK;
}
