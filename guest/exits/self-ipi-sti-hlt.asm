; The interrupt is already pending when the vCPU halts.
%include "guest/exits/apic.inc"

%macro EXIT_ONCE 0
    cli
    SELF_IPI
    sti
    hlt
%endmacro

SELF_IPI_EXIT "self-ipi-sti-hlt", "self-IPI, then HLT"
