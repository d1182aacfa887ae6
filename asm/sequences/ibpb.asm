; The barrier itself. In userspace, host-vmm/mitigations/route.c asks the kernel for it.
%include "asm/sequence.inc"

SEQUENCE "ibpb", "indirect branch prediction barrier"
%assign NEEDS FEATURE_IBPB
%assign PROBE PROBE_INDIRECT
    MSR_COMMAND MSR_PRED_CMD
    ret
END_SEQUENCE
