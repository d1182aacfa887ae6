/* The optional parts of KVM that some exits need. */
#include <sys/eventfd.h>

#include "host-vmm/kvm/machine.h"

static int irqchip(struct machine *machine, struct error *error)
{
    return KVM_DO(machine->vm, KVM_CREATE_IRQCHIP, 0, error);
}

static int add_eventfd(struct machine *machine, struct kvm_ioeventfd trigger, struct error *error)
{
    machine->event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (machine->event < 0)
        return FAIL(error, STATUS_FAILED, "cannot make an eventfd: %s", strerror(errno));
    trigger.fd = machine->event;
    trigger.datamatch = ABI_EVENTFD_DATA;
    return KVM_DO(machine->vm, KVM_IOEVENTFD, &trigger, error);
}

static int port_eventfd(struct machine *machine, struct error *error)
{
    struct kvm_ioeventfd port = {
        .addr = ABI_EVENTFD_PORT, .len = 4, .flags = KVM_IOEVENTFD_FLAG_PIO};
    return add_eventfd(machine, port, error);
}

static int port_match(struct machine *machine, struct error *error)
{
    struct kvm_ioeventfd port = {.addr = ABI_EVENTFD_PORT,
                                 .len = 4,
                                 .flags = KVM_IOEVENTFD_FLAG_PIO | KVM_IOEVENTFD_FLAG_DATAMATCH};
    return add_eventfd(machine, port, error);
}

static int mmio_eventfd(struct machine *machine, struct error *error)
{
    return add_eventfd(machine, (struct kvm_ioeventfd){.addr = ABI_MMIO_ADDRESS}, error);
}

static int mmio_match(struct machine *machine, struct error *error)
{
    struct kvm_ioeventfd word = {
        .addr = ABI_MMIO_ADDRESS, .len = 4, .flags = KVM_IOEVENTFD_FLAG_DATAMATCH};
    return add_eventfd(machine, word, error);
}

static int hypercall(struct machine *machine, struct error *error)
{
    struct kvm_enable_cap capability = {.cap = KVM_CAP_EXIT_HYPERCALL,
                                        .args = {BIT(ABI_MAP_GPA_RANGE)}};
    return KVM_DO(machine->vm, KVM_ENABLE_CAP, &capability, error);
}

static int msr_filter(struct machine *machine, struct error *error)
{
    struct kvm_enable_cap capability = {.cap = KVM_CAP_X86_USER_SPACE_MSR,
                                        .args = {KVM_MSR_EXIT_REASON_FILTER}};
    uint64_t denied = 0; /* KVM copies the bitmap in whole longs */
    struct kvm_msr_filter filter = {
        .ranges = {{KVM_MSR_FILTER_WRITE, 1, ABI_FILTERED_MSR, (uint8_t *)&denied}}};
    TRY(KVM_DO(machine->vm, KVM_ENABLE_CAP, &capability, error));
    return KVM_DO(machine->vm, KVM_X86_SET_MSR_FILTER, &filter, error);
}

int facilities_enable(struct machine *machine, uint32_t facilities, struct error *error)
{
    static const struct {
        uint32_t flag;
        const char *name;
        int (*enable)(struct machine *, struct error *);
    } table[] = {
        {FACILITY_IRQCHIP, "an in-kernel interrupt controller", irqchip},
        {FACILITY_IOEVENTFD, "an ioeventfd", port_eventfd},
        {FACILITY_PORT_MATCH, "an ioeventfd", port_match},
        {FACILITY_MMIO_EVENTFD, "an ioeventfd", mmio_eventfd},
        {FACILITY_MMIO_MATCH, "an ioeventfd", mmio_match},
        {FACILITY_HYPERCALL, "hypercall exits (Linux 5.14)", hypercall},
        {FACILITY_MSR_FILTER, "MSR filters (Linux 5.10)", msr_filter},
    };
    for (size_t i = 0; i < COUNT(table); i++)
        if (facilities & table[i].flag && table[i].enable(machine, error))
            return FAIL(error, STATUS_UNAVAILABLE, "it needs %s: %s", table[i].name, error->text);
    return STATUS_OK;
}
