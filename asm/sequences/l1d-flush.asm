; The flush itself. In userspace, host-vmm/mitigations/route.c asks KVM for it.
%include "asm/sequence.inc"

SEQUENCE "l1d-flush", "L1 data cache flush (L1TF)"
%assign NEEDS FEATURE_FLUSH_L1D
%assign PROBE PROBE_CACHE
    MSR_COMMAND MSR_FLUSH_CMD
    %assign FLAGS FLAGS | SEQUENCE_ENTRY
    ret
END_SEQUENCE
