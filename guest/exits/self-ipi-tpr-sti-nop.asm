; The interrupt waits through both writes of the priority, until the instruction after STI.
%include "guest/exits/apic.inc"

%macro EXIT_ONCE 0
    cli
    SET_PRIORITY 15
    SELF_IPI
    SET_PRIORITY 0
    sti
    nop
%endmacro

SELF_IPI_EXIT "self-ipi-tpr-sti-nop", "self-IPI within TPR writes, then STI"
