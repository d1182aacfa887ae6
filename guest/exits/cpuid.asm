; Always exits, and KVM answers from a table.
%include "guest/exits/exit.inc"

%macro EXIT_ONCE 0
    xor eax, eax
    cpuid
%endmacro

%assign CAUSE CAUSE_CPUID
EXIT "cpuid", "", "CPUID leaf 0", \
    EXIT_KIND_KERNEL, 0, 0
