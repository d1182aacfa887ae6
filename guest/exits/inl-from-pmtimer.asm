; The port of QEMU's ACPI timer. Our VMM reads no clock for it, so the device model is left out.
%include "guest/exits/exit.inc"

%define SET_UP mov edx, ABI_PM_TIMER_PORT
%define EXIT_ONCE in eax, dx

EXIT "inl-from-pmtimer", "", "read of the PM timer that the VMM handles", \
    EXIT_KIND_PORT_IN, ABI_PM_TIMER_PORT, 0
