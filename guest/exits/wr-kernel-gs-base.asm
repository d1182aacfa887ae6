; The MSR that SWAPGS uses.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov ecx, 0xc0000102
    xor eax, eax
    xor edx, edx
%endmacro

%define EXIT_ONCE wrmsr

%define EXITLESS "where KVM passes the MSR through"
EXIT "wr-kernel-gs-base", "", "write to KERNEL_GS_BASE", \
    EXIT_KIND_KERNEL, 0, 0
