; The cheapest barrier, and the tail of most other sequences.
%include "asm/sequence.inc"

SEQUENCE "lfence", "a single LFENCE"
    lfence
    ret
END_SEQUENCE
