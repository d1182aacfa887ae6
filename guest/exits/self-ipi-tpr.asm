; The priority is too low to hold the interrupt back, so this adds only the two writes.
%include "guest/exits/apic.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    SET_TPR_xapic 0x0f
    SELF_IPI_xapic
    SET_TPR_xapic 0
    nop
%endmacro

USES_APIC xapic
%define EXITLESS APIC_IN_HARDWARE
EXIT "self-ipi-tpr", "", "xAPIC self-IPI within TPR writes", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
