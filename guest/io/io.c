/* Under QEMU for `vmm io`: every vCPU keeps its own device busy until the host ends the VM. */
#include "guest/io/virtio.h"

/* Beyond the image, in RAM that QEMU has zeroed, so that no other mode has to carry it. */
#define DEVICES ((struct device *)(16 << 20))
_Static_assert((16 << 20) + IO_MAX_VCPUS * sizeof(struct device) <= IO_RAM_MIB << 20,
               "devices fit in RAM");

#define APIC ((volatile uint32_t *)0xfee00000)
enum { APIC_SPURIOUS = 0xf0 / 4, APIC_COMMAND = 0x300 / 4, TRAMPOLINE = 0x8000 };
enum { APIC_ENABLED = 0x1ff, ALL_OTHERS = 0xc4000, INIT = 0x500, START_UP = 0x600 };

/* boot/entry.asm */
extern const uint8_t trampoline[], trampoline_end[];

volatile struct abi_io_status io_status[IO_MAX_VCPUS];
static const struct workload *workload;
static uint64_t depth = 1;

static void report_fault(void)
{
    io_status[0].state = IO_FAULT;
}

static _Noreturn void drive(uint32_t vcpu)
{
    io_status[vcpu].state =
        workload->run(&DEVICES[vcpu], (uint32_t)depth, &io_status[vcpu].operations);
    halt();
}

void secondary_main(uint32_t index)
{
    traps_install(report_fault);
    drive(index);
}

/* KVM's APIC needs none of the delays that the hardware protocol has. */
static void start_other_cpus(void)
{
    __builtin_memcpy((void *)TRAMPOLINE, trampoline, (size_t)(trampoline_end - trampoline));
    __asm__ volatile("" : : : "memory");
    APIC[APIC_SPURIOUS] = APIC_ENABLED;
    APIC[APIC_COMMAND] = ALL_OTHERS | INIT;
    APIC[APIC_COMMAND] = ALL_OTHERS | START_UP | TRAMPOLINE >> 12;
}

void io_main(const char *command_line)
{
    static const struct workload *const workloads[] = {&disk_read, &disk_write, &net_send};
    uint64_t vcpus = 1;
    traps_install(report_fault);
    for (size_t i = 0; i < COUNT(workloads); i++)
        if (option_find(command_line, workloads[i]->name))
            workload = workloads[i];
    bool ready = workload && option_number(command_line, "vcpus", &vcpus) &&
                 option_number(command_line, "depth", &depth) &&
                 option_number(command_line, "port", &receiver_port) && vcpus <= IO_MAX_VCPUS &&
                 depth <= IO_MAX_DEPTH;
    for (uint32_t vcpu = 0; ready && vcpu < vcpus; vcpu++)
        ready = virtio_open(&DEVICES[vcpu], vcpu, workload);
    if (!ready) {
        io_status[0].state = IO_NO_DEVICE;
        halt();
    }
    start_other_cpus();
    drive(0);
}
