; Only the memory form of VERW is specified to clear buffers.
%include "asm/sequence.inc"

SEQUENCE "verw", "VERW buffer clear (MDS, MMIO stale data, TSA)"
%assign FLAGS SEQUENCE_ENTRY
%assign PROBE PROBE_BUFFERS
IDLE_UNLESS FEATURE_VERW_CLEARS, "VERW is not promised to clear anything on this CPU, so this is only a segment check"
    verw [rdi + sequence_context.selector]
    ret
END_SEQUENCE
