; KVM has no hypercall 0, so it returns an error and does nothing else.
%include "guest/exits/exit.inc"

%macro EXIT_ONCE 0
    xor eax, eax
    HYPERCALL
%endmacro

%assign CAUSE CAUSE_HYPERCALL
EXIT "vmcall", "", "hypercall that KVM answers itself", \
    EXIT_KIND_KERNEL, 0, 0
