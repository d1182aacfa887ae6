; The round trip includes a wait of 3,000 TSC cycles.
%include "guest/exits/apic.inc"

%macro EXIT_ONCE 0
    NOTE_INTERRUPTS
    SET_DEADLINE 3000
    AWAIT_INTERRUPT
%endmacro

%define EXITLESS ON_FAST_PATH
USES_APIC deadline_timer
EXIT "tscdeadline", "", "TSC deadline 3,000 cycles ahead", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
