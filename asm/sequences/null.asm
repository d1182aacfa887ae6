; A second baseline. Whatever it appears to cost is the method's error.
%include "asm/sequence.inc"

SEQUENCE "null", "calibration: a second none, which should cost 0"
    ret
END_SEQUENCE
