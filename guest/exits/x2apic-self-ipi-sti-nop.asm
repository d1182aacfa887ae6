; The interrupt waits until the instruction after STI.
%include "guest/exits/apic.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    cli
    SELF_IPI_x2apic
    sti
    nop
%endmacro

USES_APIC x2apic
%define EXITLESS APIC_IN_HARDWARE
EXIT "x2apic-self-ipi-sti-nop", "", "x2APIC self-IPI, then STI", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
