; KVM keeps this value for the guest, and switches the real MSR lazily.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov ecx, 0x122
    xor eax, eax
    xor edx, edx
%endmacro

%macro EXIT_ONCE 0
    wrmsr
%endmacro

TRY_FIRST "TSX_CTRL"
EXIT "wr-tsx-ctrl-msr", "", "write to TSX_CTRL", \
    EXIT_KIND_KERNEL, 0, 0
