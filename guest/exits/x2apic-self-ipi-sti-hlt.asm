; The interrupt is already pending when the vCPU halts.
%include "guest/exits/apic.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    cli
    SELF_IPI_x2apic
    sti
    hlt
%endmacro

USES_APIC x2apic
%define EXITLESS APIC_IN_HARDWARE
EXIT "x2apic-self-ipi-sti-hlt", "", "x2APIC self-IPI, then HLT", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
