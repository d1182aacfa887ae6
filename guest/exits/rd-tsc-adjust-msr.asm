; KVM always answers this one itself.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov ecx, 0x3b
%endmacro

%macro EXIT_ONCE 0
    rdmsr
%endmacro

TRY_FIRST "TSC_ADJUST"
EXIT "rd-tsc-adjust-msr", "", "read of TSC_ADJUST", \
    EXIT_KIND_KERNEL, 0, 0
