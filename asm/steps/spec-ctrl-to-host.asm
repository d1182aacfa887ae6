; After the exit. The guest may have changed the register, so it is read, and written if it differs.
%include "asm/sequence.inc"

STEP "spec-ctrl-to-host", FEATURE_SPEC_CTRL
    mov ecx, MSR_SPEC_CTRL
    rdmsr
    cmp eax, [rdi + sequence_context.spec_ctrl]
    je same
    mov eax, [rdi + sequence_context.spec_ctrl]
    WRITE_SPEC_CTRL
same:
    ret
END_SEQUENCE
