; The control of a sequence that runs inline: the same two jumps, with nothing between them.
%include "asm/sequence.inc"

SEQUENCE "none-inline", ""
%assign FLAGS SEQUENCE_STEP
    INLINE_RET
END_SEQUENCE
