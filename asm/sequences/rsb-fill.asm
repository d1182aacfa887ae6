; Overwrites 32 return predictions, two to a pass as Linux does.
%include "asm/sequence.inc"

SEQUENCE "rsb-fill", "32-entry RSB fill, then LFENCE"
    mov ecx, 16
pass:
    RSB_SLOT
    RSB_SLOT
    add rsp, 16
    dec rcx
    jnz pass
    lfence
    INLINE_RET
END_SEQUENCE
