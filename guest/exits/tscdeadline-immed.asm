; The deadline has passed by the time that KVM sees it.
%include "guest/exits/apic.inc"

%macro EXIT_ONCE 0
    NOTE_INTERRUPTS
    SET_DEADLINE 0
    AWAIT_INTERRUPT
%endmacro

%define EXITLESS ON_FAST_PATH
USES_APIC deadline_timer
EXIT "tscdeadline-immed", "", "TSC deadline that has passed", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
