; KVM emulates the load, and finishes it in the next KVM_RUN.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, ABI_MMIO_ADDRESS
%endmacro

%macro EXIT_ONCE 0
    mov eax, [rdx]
%endmacro

%assign CAUSE CAUSE_MMIO
EXIT "mmio-read", "", "MMIO read that the VMM handles", \
    EXIT_KIND_MMIO, ABI_MMIO_ADDRESS, 0
