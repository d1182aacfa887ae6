; After the exit: undoes fb-clear-off.
%include "asm/sequence.inc"

STEP "fb-clear-on", FEATURE_FB_CLEAR_CTRL
    mov ecx, MSR_MCU_OPT_CTRL
    mov eax, [rdi + sequence_context.opt_ctrl]
    xor edx, edx
    wrmsr
    ret
END_SEQUENCE
