; No memory backs the address, so this goes through KVM's instruction emulator.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, ABI_MMIO_ADDRESS
%endmacro

%macro EXIT_ONCE 0
    mov [rdx], eax
%endmacro

%assign CAUSE CAUSE_MMIO
EXIT "mmio-write", "mmio-no-eventfd:pci-mem", "MMIO write that the VMM handles", \
    EXIT_KIND_MMIO, ABI_MMIO_ADDRESS, 0
