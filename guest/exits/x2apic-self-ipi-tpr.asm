; The highest task priority holds the interrupt back until it is lowered again.
%include "guest/exits/apic.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    SET_PRIORITY 15
    SELF_IPI_x2apic
    SET_PRIORITY 0
    nop
%endmacro

USES_APIC x2apic
%define EXITLESS APIC_IN_HARDWARE
EXIT "x2apic-self-ipi-tpr", "", "x2APIC self-IPI within TPR writes", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
