; The counts for parts that enumerate BHI_CTRL.
%include "asm/bhb.inc"

SEQUENCE "bhb-long", "BHB clear, 12 x 7 passes, then LFENCE"
    BHB_CLEAR 12, 7, lfence
END_SEQUENCE
