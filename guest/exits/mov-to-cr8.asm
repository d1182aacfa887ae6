; Writes the priority that is there already.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    xor eax, eax
%endmacro

%macro EXIT_ONCE 0
    mov cr8, rax
%endmacro

%define EXITLESS "where the CPU keeps a virtual TPR"
EXIT "mov-to-cr8", "", "write to CR8", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
