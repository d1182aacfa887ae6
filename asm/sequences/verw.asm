; Only the memory form of VERW is specified to clear buffers.
%include "asm/sequence.inc"

SEQUENCE "verw", "VERW buffer clear (MDS, MMIO stale data, TSA)"
%assign FLAGS SEQUENCE_ENTRY
%assign PROBE PROBE_BUFFERS
IDLE_UNLESS FEATURE_VERW_CLEARS, "this CPU enumerates neither MD_CLEAR nor VERW_CLEAR, so VERW is not promised to clear anything"
    verw [rdi + sequence_context.selector]
    ret
END_SEQUENCE
