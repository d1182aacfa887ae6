/* Under QEMU for `vmm io`: every vCPU keeps its own device busy until the host ends the VM. */
#include "guest/io/virtio.h"

/* Beyond the image, in RAM that QEMU has zeroed, so that no other mode has to carry it. */
#define DEVICES ((struct device *)(16 << 20))
_Static_assert((16 << 20) + IO_MAX_VCPUS * sizeof(struct device) <= IO_RAM_MIB << 20,
               "devices fit in RAM");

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

static void secondary_main(uint32_t index)
{
    traps_install(report_fault);
    drive(index);
}

/* KVM's APIC needs none of the delays that the hardware protocol has. */
static void start_other_cpus(void)
{
    uint32_t start_up = apic_prepare_start(secondary_main);

    apic_send(0, APIC_ALL_OTHERS | APIC_INIT);
    apic_send(0, APIC_ALL_OTHERS | start_up);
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
    enum abi_io_state state = ready ? IO_RUNNING : IO_NO_DEVICE;
    for (uint32_t vcpu = 0; state == IO_RUNNING && vcpu < vcpus; vcpu++)
        state = virtio_open(&DEVICES[vcpu], vcpu, workload);
    if (state != IO_RUNNING) {
        io_status[0].state = state;
        halt();
    }
    start_other_cpus();
    drive(0);
}
