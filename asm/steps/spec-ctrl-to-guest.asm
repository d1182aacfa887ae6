; Before the entry, the guest gets its own SPEC_CTRL if that differs from the host's.
%include "asm/sequence.inc"

STEP "spec-ctrl-to-guest", FEATURE_SPEC_CTRL
    mov eax, [rdi + sequence_context.guest_spec_ctrl]
    cmp eax, [rdi + sequence_context.spec_ctrl]
    je same
    mov ecx, MSR_SPEC_CTRL
    WRITE_SPEC_CTRL
same:
    ret
END_SEQUENCE
