; Two writes, which toggle IBRS and leave SPEC_CTRL as the run has set it.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov ecx, MSR_SPEC_CTRL
    mov eax, [context + sequence_context.spec_ctrl]
    xor edx, edx
%endmacro

%macro EXIT_ONCE 0
    xor eax, 1
    wrmsr
    xor eax, 1
    wrmsr
%endmacro

%assign TRAITS EXIT_UNCHECKED
%define EXITLESS "where KVM passes the MSR through"
TRY_FIRST "SPEC_CTRL", FEATURE_SPEC_CTRL
EXIT "wr-ibrs-msr", "", "two writes that toggle IBRS", \
    EXIT_KIND_KERNEL, 0, 0
