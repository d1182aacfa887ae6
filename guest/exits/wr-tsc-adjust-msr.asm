; Writes the 0 that is there already, so the guest's clock stays where it is.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov ecx, 0x3b
    xor eax, eax
    xor edx, edx
%endmacro

%define EXIT_ONCE wrmsr

TRY_FIRST "TSC_ADJUST"
EXIT "wr-tsc-adjust-msr", "", "write to TSC_ADJUST", \
    EXIT_KIND_KERNEL, 0, 0
