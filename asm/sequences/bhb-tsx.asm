; An aborted transaction clears branch history, even where transactions always abort.
%include "asm/sequence.inc"

SEQUENCE "bhb-tsx", "BHB clear by an aborted transaction"
%assign NEEDS FEATURE_RTM
%assign PROBE PROBE_HISTORY
    xbegin aborted
    xabort 0
    lfence                      ; never retires
aborted:
    ret
END_SEQUENCE
