; CR8 is the task priority of the local APIC.
%include "guest/exits/exit.inc"

%define EXIT_ONCE mov rax, cr8

%define EXITLESS "where the CPU keeps a virtual TPR"
EXIT "mov-from-cr8", "", "read of CR8", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
