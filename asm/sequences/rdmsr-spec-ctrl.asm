; What KVM pays on each exit once a guest has direct access to SPEC_CTRL.
%include "asm/sequence.inc"

SEQUENCE "rdmsr-spec-ctrl", "RDMSR of SPEC_CTRL"
%assign NEEDS FEATURE_SPEC_CTRL
%assign FLAGS SEQUENCE_RING0
    mov ecx, MSR_SPEC_CTRL
    rdmsr
    ret
END_SEQUENCE
