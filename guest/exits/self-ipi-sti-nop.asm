; The interrupt waits until the instruction after STI.
%include "guest/exits/apic.inc"

%macro EXIT_ONCE 0
    cli
    SELF_IPI
    sti
    nop
%endmacro

SELF_IPI_EXIT "self-ipi-sti-nop", "self-IPI, then STI"
