; To compare the value, KVM must emulate the instruction.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, ABI_MMIO_ADDRESS
    mov eax, ABI_EVENTFD_DATA
%endmacro

%define EXIT_ONCE mov [rdx], eax

EXIT "mmio-eventfd-match", "mmio-datamatch-eventfd:pci-mem", "MMIO write that matches an eventfd", \
    EXIT_KIND_KERNEL, 0, FACILITY_MMIO_MATCH
