/* Creates a VM and boots the guest. */
#include "host-vmm/kvm/machine.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

/* Intel needs these four pages, below 4 GiB and clear of RAM and MMIO (KVM API, 4.36 and 4.40). */
#define IDENTITY_MAP 0xfffbc000UL
#define TSS_PAGES 0xfffbd000UL

static int add_memory(struct machine *machine)
{
    machine->ram =
        mmap(NULL, GUEST_RAM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (machine->ram == MAP_FAILED)
        return FAILED("cannot map guest memory: %s; raise `ulimit -v`", strerror(errno));
    multiboot2_load(machine->image, machine->ram);
    machine->mailbox = (struct abi_mailbox *)(machine->ram + machine->image->note.mailbox);
    struct kvm_userspace_memory_region region = {.memory_size = GUEST_RAM,
                                                 .userspace_addr = (uintptr_t)machine->ram};
    return KVM_DO(machine->vm, KVM_SET_USER_MEMORY_REGION, &region);
}

static int write_spec_ctrl(struct machine *machine, uint64_t value)
{
    uint32_t bits = machine->cpu.spec_ctrl_bits;
    uint64_t kept;
    if (!bits)
        return UNAVAILABLE("this KVM gives guests no SPEC_CTRL");
    /* KVM traps the MSR until the first write that is not 0, and passes it through from then on. */
    TRY(machine_wrmsr(machine, MSR_SPEC_CTRL, bits & -bits));
    TRY(machine_rdmsr(machine, MSR_SPEC_CTRL, &kept));
    if (kept != (bits & -bits))
        return UNAVAILABLE("the guest's SPEC_CTRL accepts a write and does not keep it");
    TRY(machine_wrmsr(machine, MSR_SPEC_CTRL, value));
    TRY(machine_rdmsr(machine, MSR_SPEC_CTRL, &kept));
    if (kept != value)
        return UNAVAILABLE("the guest wrote %#lx to SPEC_CTRL and read back %#lx", value, kept);
    return STATUS_OK;
}

static int apply_config(struct machine *machine, const struct guest_config *config)
{
    uint64_t seen;
    if (config->writes_spec_ctrl)
        TRY(write_spec_ctrl(machine, config->spec_ctrl));
    if (!config->has_capabilities)
        return STATUS_OK;
    TRY(machine_rdmsr(machine, MSR_ARCH_CAPABILITIES, &seen));
    if (seen != config->capabilities)
        return UNAVAILABLE("the guest was given ARCH_CAPABILITIES %#lx and sees %#lx",
                           config->capabilities, seen);
    return STATUS_OK;
}

int machine_open(struct machine *machine, const struct image *image, uint32_t facilities,
                 const struct guest_config *config)
{
    static const struct guest_config plain;
    uint64_t identity_map = IDENTITY_MAP;
    config = config ? config : &plain;
    *machine = (struct machine){.image = image, .event = -1};
    TRY(kvm_open(&machine->kvm));
    TRY(KVM_GET(machine->kvm, KVM_CREATE_VM, &machine->vm));
    TRY(KVM_DO(machine->vm, KVM_SET_IDENTITY_MAP_ADDR, &identity_map));
    TRY(KVM_DO(machine->vm, KVM_SET_TSS_ADDR, TSS_PAGES));
    TRY(add_memory(machine));
    TRY(facilities_enable(machine, facilities));
    TRY(vcpu_create(machine, &machine->vcpu, 0));
    TRY(vcpu_enter_guest(machine, config));
    if (machine_resume(machine, NULL))
        return FAILED("%s while booting; rebuild the image with `make`, or name no file to use the "
                      "built-in guest",
                      error_text());
    return apply_config(machine, config);
}

int idle_vcpu_open(void)
{
    int kvm;

    if (QUIETLY(kvm_open(&kvm)))
        return -1;
    int vm = ioctl(kvm, KVM_CREATE_VM, 0), vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
    close(vm);
    close(kvm);
    return vcpu;
}
