; The interrupt waits until the instruction after STI.
%include "guest/exits/apic.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    cli
    SELF_IPI_xapic
    sti
    nop
%endmacro

USES_APIC xapic
%define EXITLESS APIC_IN_HARDWARE
EXIT "self-ipi-sti-nop", "", "xAPIC self-IPI, then STI", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
