; The port of QEMU's ACPI timer. Our VMM reads no clock for it, so the device model is left out.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, ABI_PM_TIMER_PORT
%endmacro

%macro EXIT_ONCE 0
    in eax, dx
%endmacro

EXIT "inl-from-pmtimer", "", "read of the PM timer that the VMM handles", \
    EXIT_KIND_PORT_IN, ABI_PM_TIMER_PORT, 0
