/* The ABI's constants for NASM. */
#include "guest/abi.h"
#include "guest/hypervisor/vendor.h"
#include "lib/method/export.h"

void export_constants(void)
{
    EXPORT(ABI_EVENTFD_DATA);
    EXPORT(ABI_EVENTFD_PORT);
    EXPORT(ABI_FILTERED_MSR);
    EXPORT(ABI_MAP_GPA_RANGE);
    EXPORT(ABI_MMIO_ADDRESS);
    EXPORT(ABI_NOTE_TYPE);
    EXPORT(ABI_PEER_ID);
    EXPORT(ABI_PM_TIMER_PORT);
    EXPORT(ABI_USER_PORT);
    EXPORT(ABI_VERSION);
    EXPORT(CAUSE_CPUID);
    EXPORT(CAUSE_HYPERCALL);
    EXPORT(CAUSE_MMIO);
    EXPORT(CAUSE_MSR);
    EXPORT(CAUSE_PORT);
    EXPORT(EXIT_INTERRUPTS);
    EXPORT(EXIT_ONLY_NAMED);
    EXPORT(EXIT_PEER_TURNS);
    EXPORT(EXIT_UNCHECKED);
    EXPORT(EXIT_KIND_HALT);
    EXPORT(EXIT_KIND_HYPERCALL);
    EXPORT(EXIT_KIND_KERNEL);
    EXPORT(EXIT_KIND_MMIO);
    EXPORT(EXIT_KIND_NONE);
    EXPORT(EXIT_KIND_PORT_IN);
    EXPORT(EXIT_KIND_PORT_OUT);
    EXPORT(EXIT_KIND_WRMSR);
    EXPORT(FACILITY_HYPERCALL);
    EXPORT(FACILITY_IOEVENTFD);
    EXPORT(FACILITY_IRQCHIP);
    EXPORT(FACILITY_MMIO_EVENTFD);
    EXPORT(FACILITY_MMIO_MATCH);
    EXPORT(FACILITY_MSR_FILTER);
    EXPORT(FACILITY_PORT_MATCH);
    EXPORT(FEATURE_ARCH_CAPABILITIES);
    EXPORT(IO_MAX_VCPUS);
    EXPORT(MSR_ARCH_CAPABILITIES);
    EXPORT(VECTOR_X2APIC);
    EXPORT(VECTOR_XAPIC);
    EXPORT_FIELD(abi_exit, address);
    EXPORT_FIELD(abi_exit, aliases);
    EXPORT_FIELD(abi_exit, exitless);
    EXPORT_FIELD(abi_exit, needs);
    EXPORT_FIELD(abi_exit, peer);
    EXPORT_FIELD(abi_exit, prepare);
    EXPORT_FIELD(abi_exit, traits);
    EXPORT_FIELD(abi_exit, cause);
    EXPORT_FIELD(abi_exit, facilities);
    EXPORT_FIELD(abi_exit, kind);
    EXPORT_FIELD(abi_exit, name);
    EXPORT_FIELD(abi_exit, stream);
    EXPORT_FIELD(abi_exit, summary);
    EXPORT_FIELD(abi_exit, timed);
    EXPORT_SIZE(abi_exit);
    EXPORT_FIELD(abi_mailbox, interrupts);
    EXPORT_FIELD(abi_mailbox, iterations);
    EXPORT_FIELD(abi_mailbox, peer_turns);
    EXPORT_FIELD(abi_mailbox, runs);
    EXPORT_FIELD(abi_mailbox, stamps);
    EXPORT_FIELD(abi_mailbox, stop);
    EXPORT_SIZE(abi_note);
    EXPORT_FIELD(cpu, features);
    EXPORT_FIELD(hypervisor_state, context);
    EXPORT_FIELD(hypervisor_state, control_block);
    EXPORT_FIELD(hypervisor_state, entry_failed);
    EXPORT_FIELD(hypervisor_state, exits);
    EXPORT_FIELD(hypervisor_state, expected);
    EXPORT_FIELD(hypervisor_state, host_block);
    EXPORT_FIELD(hypervisor_state, launched);
    EXPORT_FIELD(hypervisor_state, length);
    EXPORT_FIELD(hypervisor_state, reason);
    EXPORT_FIELD(hypervisor_state, registers);
    EXPORT_FIELD(hypervisor_state, stamp);
    EXPORT_FIELD(hypervisor_state, wanted);
}
