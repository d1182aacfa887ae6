; The interrupt waits through both writes of the priority, and ends the halt.
%include "guest/exits/apic.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    cli
    SET_PRIORITY 15
    SELF_IPI_x2apic
    SET_PRIORITY 0
    sti
    hlt
%endmacro

USES_APIC x2apic
%define EXITLESS APIC_IN_HARDWARE
EXIT "x2apic-self-ipi-tpr-sti-hlt", "", "x2APIC self-IPI within TPR writes, then HLT", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
