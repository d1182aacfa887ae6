; Writes the priority that is there already.
%include "guest/exits/exit.inc"

%define SET_UP xor eax, eax
%define EXIT_ONCE mov cr8, rax

%define EXITLESS "where the CPU keeps a virtual TPR"
EXIT "mov-to-cr8", "", "write to CR8", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
