; The eventfd takes writes of any size, so KVM need not decode the instruction.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, ABI_MMIO_ADDRESS
%endmacro

%macro EXIT_ONCE 0
    mov [rdx], eax
%endmacro

EXIT "mmio-eventfd", "mmio-wildcard-eventfd:pci-mem", "MMIO write that signals an eventfd", \
    EXIT_KIND_KERNEL, 0, FACILITY_MMIO_EVENTFD
