; Before the entry: sets FB_CLEAR_DIS, which makes the guest's VERW cheap.
%include "asm/sequence.inc"

STEP "fb-clear-off", FEATURE_FB_CLEAR_CTRL
    mov ecx, MSR_MCU_OPT_CTRL
    rdmsr
    mov [rdi + sequence_context.opt_ctrl], eax ; the other bits control other mitigations
    or eax, OPT_CTRL_FB_CLEAR_DIS
    wrmsr
    ret
END_SEQUENCE
