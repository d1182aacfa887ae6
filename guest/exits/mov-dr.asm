; Writes the value that DR7 has after a reset.
%include "guest/exits/exit.inc"

%define SET_UP mov eax, 0x400
%define EXIT_ONCE mov dr7, rax

%define EXITLESS "while KVM has lent the guest the debug registers"
EXIT "mov-dr", "", "write to a debug register", \
    EXIT_KIND_KERNEL, 0, 0
