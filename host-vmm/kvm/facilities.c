/* The optional parts of KVM that some exits need. */
#include <sys/eventfd.h>

#include "host-vmm/kvm/machine.h"

static int add_eventfd(struct machine *machine, struct kvm_ioeventfd trigger)
{
    machine->event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (machine->event < 0)
        return FAILED("cannot make an eventfd: %s", strerror(errno));
    trigger.fd = machine->event;
    trigger.datamatch = ABI_EVENTFD_DATA;
    return KVM_DO(machine->vm, KVM_IOEVENTFD, &trigger);
}

static int hypercall(struct machine *machine)
{
    struct kvm_enable_cap capability = {.cap = KVM_CAP_EXIT_HYPERCALL,
                                        .args = {BIT(ABI_MAP_GPA_RANGE)}};
    return KVM_DO(machine->vm, KVM_ENABLE_CAP, &capability);
}

static int msr_filter(struct machine *machine)
{
    struct kvm_enable_cap capability = {.cap = KVM_CAP_X86_USER_SPACE_MSR,
                                        .args = {KVM_MSR_EXIT_REASON_FILTER}};
    uint64_t denied = 0; /* KVM copies the bitmap in whole longs */
    struct kvm_msr_filter filter = {
        .ranges = {{KVM_MSR_FILTER_WRITE, 1, ABI_FILTERED_MSR, (uint8_t *)&denied}}};
    TRY(KVM_DO(machine->vm, KVM_ENABLE_CAP, &capability));
    return KVM_DO(machine->vm, KVM_X86_SET_MSR_FILTER, &filter);
}

static int lacks(const char *facility)
{
    return UNAVAILABLE("it needs %s: %s", facility, error_text());
}

int facilities_enable(struct machine *machine, uint32_t facilities)
{
    enum { PORT = KVM_IOEVENTFD_FLAG_PIO, MATCH = KVM_IOEVENTFD_FLAG_DATAMATCH };
    static const struct {
        uint32_t facility;
        struct kvm_ioeventfd trigger;
    } eventfds[] = {
        {FACILITY_IOEVENTFD, {.addr = ABI_EVENTFD_PORT, .len = 4, .flags = PORT}},
        {FACILITY_PORT_MATCH, {.addr = ABI_EVENTFD_PORT, .len = 4, .flags = PORT | MATCH}},
        {FACILITY_MMIO_EVENTFD, {.addr = ABI_MMIO_ADDRESS}},
        {FACILITY_MMIO_MATCH, {.addr = ABI_MMIO_ADDRESS, .len = 4, .flags = MATCH}},
    };

    if (facilities & FACILITY_IRQCHIP && KVM_DO(machine->vm, KVM_CREATE_IRQCHIP, 0))
        return lacks("an in-kernel interrupt controller");
    for (size_t i = 0; i < COUNT(eventfds); i++)
        if (facilities & eventfds[i].facility && add_eventfd(machine, eventfds[i].trigger))
            return lacks("an ioeventfd");
    if (facilities & FACILITY_HYPERCALL && hypercall(machine))
        return lacks("hypercall exits (Linux 5.14)");
    if (facilities & FACILITY_MSR_FILTER && msr_filter(machine))
        return lacks("MSR filters (Linux 5.10)");
    return STATUS_OK;
}
