; The eventfd takes writes of any size, so KVM need not decode the instruction.
%include "guest/exits/exit.inc"

%define SET_UP mov edx, ABI_MMIO_ADDRESS
%define EXIT_ONCE mov [rdx], eax

EXIT "mmio-eventfd", "mmio-wildcard-eventfd:pci-mem", "MMIO write that signals an eventfd", \
    EXIT_KIND_KERNEL, 0, FACILITY_MMIO_EVENTFD
