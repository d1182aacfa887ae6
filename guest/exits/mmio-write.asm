; No memory backs the address, so this goes through KVM's instruction emulator.
%include "guest/exits/exit.inc"

%define SET_UP mov edx, ABI_MMIO_ADDRESS
%define EXIT_ONCE mov [rdx], eax

%assign CAUSE CAUSE_MMIO
EXIT "mmio-write", "mmio-no-eventfd:pci-mem", "MMIO write that the VMM handles", \
    EXIT_KIND_MMIO, ABI_MMIO_ADDRESS, 0
