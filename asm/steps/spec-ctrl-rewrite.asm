; Legacy IBRS protects only after a write, so there it is written after every exit.
%include "asm/sequence.inc"

STEP "spec-ctrl-rewrite", FEATURE_SPEC_CTRL
    mov ecx, MSR_SPEC_CTRL
    rdmsr
    mov eax, [rdi + sequence_context.spec_ctrl]
    WRITE_SPEC_CTRL
    ret
END_SEQUENCE
