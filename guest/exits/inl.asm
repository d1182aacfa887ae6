; Unlike a write, a read must be completed by the next KVM_RUN.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, ABI_USER_PORT
%endmacro

%macro EXIT_ONCE 0
    in eax, dx
%endmacro

%assign CAUSE CAUSE_PORT
EXIT "inl", "inl_from_qemu", "port read that the VMM handles", \
    EXIT_KIND_PORT_IN, ABI_USER_PORT, 0
