; The interrupt waits through both writes of the priority, and ends the halt.
%include "guest/exits/apic.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    cli
    SET_PRIORITY 15
    SELF_IPI_xapic
    SET_PRIORITY 0
    sti
    hlt
%endmacro

USES_APIC xapic
%define EXITLESS APIC_IN_HARDWARE
EXIT "self-ipi-tpr-sti-hlt", "", "xAPIC self-IPI within TPR writes, then HLT", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
