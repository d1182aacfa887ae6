; KVM keeps this value for the guest, and switches the real MSR lazily.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov ecx, 0x122
    xor eax, eax
    xor edx, edx
%endmacro

%define EXIT_ONCE wrmsr

HAS_TSX_CTRL equ 7

check_capabilities:
    REQUIRE FEATURE_ARCH_CAPABILITIES
    mov ecx, MSR_ARCH_CAPABILITIES
    rdmsr
    bt eax, HAS_TSX_CTRL
    jc .present
    ud2
.present:
    ret

%define PREPARE check_capabilities
%define NEEDS "TSX_CTRL"
EXIT "wr-tsx-ctrl-msr", "", "write to TSX_CTRL", \
    EXIT_KIND_KERNEL, 0, 0
