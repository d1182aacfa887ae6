; The interrupt is already pending when the vCPU halts.
%include "guest/exits/apic.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    cli
    SELF_IPI_xapic
    sti
    hlt
%endmacro

USES_APIC xapic
%define EXITLESS APIC_IN_HARDWARE
EXIT "self-ipi-sti-hlt", "", "xAPIC self-IPI, then HLT", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
