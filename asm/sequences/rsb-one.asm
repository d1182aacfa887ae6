; The PBRSB mitigation: one CALL must retire before the first RET.
%include "asm/sequence.inc"

SEQUENCE "rsb-one", "one-entry RSB stuff, then LFENCE (PBRSB)"
    RSB_SLOT
    add rsp, 8
    lfence
    INLINE_RET
END_SEQUENCE
