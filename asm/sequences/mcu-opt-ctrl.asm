; KVM's work around each guest entry when it toggles FB_CLEAR_DIS: one read and two writes.
%include "asm/sequence.inc"

SEQUENCE "mcu-opt-ctrl", "set FB_CLEAR_DIS and restore it: RDMSR, 2 WRMSR"
%assign NEEDS FEATURE_FB_CLEAR_CTRL
%assign FLAGS SEQUENCE_RING0 | SEQUENCE_BARE_METAL
    mov ecx, MSR_MCU_OPT_CTRL
    rdmsr
    mov r8d, eax                ; the other bits control other mitigations
    or eax, OPT_CTRL_FB_CLEAR_DIS
    wrmsr
    mov eax, r8d
    wrmsr
    ret
END_SEQUENCE
