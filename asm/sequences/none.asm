; The control of every other sequence: the same call, with nothing in it.
%include "asm/sequence.inc"

SEQUENCE "none", "the baseline: an empty call"
    ret
END_SEQUENCE
