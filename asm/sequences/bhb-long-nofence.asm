; What the VMSCAPE series runs: it counts on the ring change to serialise.
%include "asm/bhb.inc"

SEQUENCE "bhb-long-nofence", "BHB clear, 12 x 7 passes, no LFENCE"
    BHB_CLEAR 12, 7
END_SEQUENCE
