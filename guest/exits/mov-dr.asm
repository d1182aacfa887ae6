; Writes the value that DR7 has after a reset.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov eax, 0x400
%endmacro

%macro EXIT_ONCE 0
    mov dr7, rax
%endmacro

%define EXITLESS "while KVM has lent the guest the debug registers"
EXIT "mov-dr", "", "write to a debug register", \
    EXIT_KIND_KERNEL, 0, 0
