; The barrier proposed in place of rsb-one: write SPEC_CTRL with the value that it already has.
%include "asm/sequence.inc"

SEQUENCE "wrmsr-spec-ctrl", "WRMSR of SPEC_CTRL's own value"
%assign NEEDS FEATURE_SPEC_CTRL
%assign FLAGS SEQUENCE_RING0
    mov ecx, MSR_SPEC_CTRL
    mov eax, [rdi + sequence_context.spec_ctrl]
    mov edx, [rdi + sequence_context.spec_ctrl + 4]
    wrmsr
    ret
END_SEQUENCE
