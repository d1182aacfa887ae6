/* Creates vCPUs, with their CPUID and the state in which a Multiboot2 loader enters a kernel. */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "host-vmm/kvm/machine.h"

enum { CPUID_ENTRIES = 256 };

union cpuid_table {
    struct kvm_cpuid2 head;
    uint8_t room[sizeof(struct kvm_cpuid2) + CPUID_ENTRIES * sizeof(struct kvm_cpuid_entry2)];
};

static struct cpuid table_cpuid(const void *from, uint32_t leaf, uint32_t subleaf)
{
    const struct kvm_cpuid2 *table = from;
    for (const struct kvm_cpuid_entry2 *e = table->entries; e < table->entries + table->nent; e++)
        if (e->function == leaf && e->index == subleaf)
            return (struct cpuid){e->eax, e->ebx, e->ecx, e->edx};
    return (struct cpuid){0};
}

static int supported_cpuid(int kvm, union cpuid_table *table, struct cpu *cpu)
{
    memset(table, 0, sizeof(*table));
    table->head.nent = CPUID_ENTRIES;
    TRY(KVM_DO(kvm, KVM_GET_SUPPORTED_CPUID, table));
    cpu_describe(cpu, table_cpuid, table);
    return STATUS_OK;
}

static bool transfer_capabilities(int fd, unsigned long request, uint64_t *value)
{
    struct {
        uint32_t count, padding;
        struct kvm_msr_entry entry;
    } msrs = {1, 0, {.index = MSR_ARCH_CAPABILITIES, .data = *value}};
    if (ioctl(fd, request, &msrs) != 1)
        return false;
    *value = msrs.entry.data;
    return true;
}

int kvm_describe(struct cpu *cpu, uint64_t *capabilities)
{
    union cpuid_table table;
    int kvm;
    TRY(kvm_open(&kvm));
    int status = supported_cpuid(kvm, &table, cpu);
    *capabilities = 0;
    transfer_capabilities(kvm, KVM_GET_MSRS, capabilities);
    close(kvm);
    return status;
}

static int set_entry_state(const struct machine *machine)
{
    struct kvm_sregs system;
    struct kvm_segment flat = {
        .limit = 0xffffffff, .selector = 0x10, .type = 3, .present = 1, .db = 1, .s = 1, .g = 1};
    TRY(KVM_DO(machine->vcpu.fd, KVM_GET_SREGS, &system));
    system.cs = system.ds = system.es = system.fs = system.gs = system.ss = flat;
    system.cs.selector = 0x08;
    system.cs.type = 11;
    system.idt.limit = 0; /* so that a fault before the guest has an IDT ends at once */
    system.cr0 = 0x11;    /* protected mode, with the caches that reset leaves off */
    TRY(KVM_DO(machine->vcpu.fd, KVM_SET_SREGS, &system));
    struct kvm_regs general = {
        .rax = MULTIBOOT2_MAGIC, .rbx = MULTIBOOT2_INFO, .rip = machine->image->entry, .rflags = 2};
    return KVM_DO(machine->vcpu.fd, KVM_SET_REGS, &general);
}

/* Older kernels leave it to the VMM to announce the timer that they emulate. */
static void announce_deadline_timer(int kvm, struct kvm_cpuid2 *table)
{
    enum { DEADLINE_TIMER = 1 << 24 };

    for (struct kvm_cpuid_entry2 *e = table->entries; e < table->entries + table->nent; e++)
        if (e->function == 1 && ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_TSC_DEADLINE_TIMER) > 0)
            e->ecx |= DEADLINE_TIMER;
}

int vcpu_create(struct machine *machine, struct vcpu *vcpu, int id)
{
    union cpuid_table table;
    int size;

    TRY(kvm_do(machine->vm, KVM_CREATE_VCPU, "KVM_CREATE_VCPU", (uintptr_t)id, &vcpu->fd));
    TRY(KVM_GET(machine->kvm, KVM_GET_VCPU_MMAP_SIZE, &size));
    vcpu->run = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, vcpu->fd, 0);
    if (vcpu->run == MAP_FAILED)
        return FAILED("cannot map the vCPU: %s", strerror(errno));
    counters_open(vcpu, ioctl(vcpu->fd, KVM_GET_STATS_FD, 0));
    TRY(supported_cpuid(machine->kvm, &table, &machine->cpu));
    announce_deadline_timer(machine->kvm, &table.head);
    return KVM_DO(vcpu->fd, KVM_SET_CPUID2, &table);
}

int vcpu_enter_guest(const struct machine *machine, const struct guest_config *config)
{
    uint64_t capabilities = config->capabilities;

    if (config->has_capabilities &&
        !transfer_capabilities(machine->vcpu.fd, KVM_SET_MSRS, &capabilities))
        return UNAVAILABLE("KVM refused ARCH_CAPABILITIES %#lx for the guest", capabilities);
    return set_entry_state(machine);
}
