; The highest task priority holds the interrupt back until it is lowered again.
%include "guest/exits/apic.inc"

%macro EXIT_ONCE 0
    SET_PRIORITY 15
    SELF_IPI
    SET_PRIORITY 0
    nop
%endmacro

SELF_IPI_EXIT "self-ipi-tpr", "self-IPI within TPR writes"
