; With no interrupt controller in the kernel, KVM leaves the waiting to the VMM. Ours resumes at once.
%include "guest/exits/exit.inc"

%define EXIT_ONCE hlt

EXIT "hlt", "", "HLT that the VMM handles", \
    EXIT_KIND_HALT, 0, 0
