; The interrupt waits through both writes of the priority, and ends the halt.
%include "guest/exits/apic.inc"

%macro EXIT_ONCE 0
    cli
    SET_PRIORITY 15
    SELF_IPI
    SET_PRIORITY 0
    sti
    hlt
%endmacro

SELF_IPI_EXIT "self-ipi-tpr-sti-hlt", "self-IPI within TPR writes, then HLT"
