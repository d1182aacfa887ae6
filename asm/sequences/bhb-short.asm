; The BHI mitigation of Intel parts before Alder Lake.
%include "asm/bhb.inc"

SEQUENCE "bhb-short", "BHB clear, 5 x 5 passes, then LFENCE"
    BHB_CLEAR 5, 5, lfence
END_SEQUENCE
