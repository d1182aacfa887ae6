; Unlike a write, a read must be completed by the next KVM_RUN.
%include "guest/exits/exit.inc"

%define SET_UP mov edx, ABI_USER_PORT
%define EXIT_ONCE in eax, dx

%assign CAUSE CAUSE_PORT
EXIT "inl", "inl_from_qemu", "port read that the VMM handles", \
    EXIT_KIND_PORT_IN, ABI_USER_PORT, 0
