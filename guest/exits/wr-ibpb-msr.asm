; The guest's own barrier. No effect check stands behind this row; --site=guest has one that does.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov ecx, MSR_PRED_CMD
    mov eax, 1
    xor edx, edx
%endmacro

%define EXIT_ONCE wrmsr

%assign TRAITS EXIT_UNCHECKED
%define EXITLESS "where KVM passes the MSR through"
TRY_FIRST "IBPB", FEATURE_IBPB
EXIT "wr-ibpb-msr", "", "write of IBPB to PRED_CMD", \
    EXIT_KIND_KERNEL, 0, 0
