/* Reads what KVM itself counted. */
#include <sys/ioctl.h>

#include "host-vmm/kvm/machine.h"

/* Kernel headers before 5.16 lack these. */
#ifndef KVM_VCPU_TSC_CTRL
#define KVM_VCPU_TSC_CTRL 0
#define KVM_VCPU_TSC_OFFSET 0
#endif

void counters_open(struct vcpu *vcpu, int fd)
{
    static const char *const names[] = {"exits", "signal_exits", "fpu_reload"};
    struct kvm_stats_header header;

    vcpu->stats = fd;
    if (fd < 0 || pread(fd, &header, sizeof(header), 0) != sizeof(header))
        return;
    size_t stride = sizeof(struct kvm_stats_desc) + header.name_size;
    SCOPED_POINTER(struct kvm_stats_desc) stat = allocate(stride + 1, 1);
    for (size_t i = 0; i < header.num_desc; i++) {
        if (pread(fd, stat, stride, (off_t)(header.desc_offset + i * stride)) <= 0)
            break;
        for (enum statistic wanted = 0; wanted < STATISTICS; wanted++)
            if (strcmp(stat->name, names[wanted]) == 0)
                vcpu->stat_at[wanted] = header.data_offset + stat->offset;
    }
}

uint64_t counted(const struct vcpu *vcpu, enum statistic statistic)
{
    uint32_t at = vcpu->stat_at[statistic];
    uint64_t count;

    return at && pread(vcpu->stats, &count, sizeof(count), at) == sizeof(count) ? count : 0;
}

uint64_t counted_events(const struct machine *machine)
{
    uint64_t count;
    return machine->event >= 0 && read(machine->event, &count, sizeof(count)) == sizeof(count)
               ? count
               : 0;
}

uint64_t tsc_offset(const struct machine *machine)
{
    uint64_t offset = 0;
    struct kvm_device_attr attribute = {
        .group = KVM_VCPU_TSC_CTRL, .attr = KVM_VCPU_TSC_OFFSET, .addr = (uintptr_t)&offset};
    ioctl(machine->vcpu.fd, KVM_GET_DEVICE_ATTR, &attribute);
    return offset;
}
