; A pending signal stops KVM_RUN at its last check, so the guest never runs and has no loop to speak
; of. The kernel arms its own barrier only after a real exit, which makes this path free of it.
%include "guest/exits/exit.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    ud2
%endmacro

EXIT "cancelled", "", "KVM_RUN stopped just before it enters the guest", \
    EXIT_KIND_CANCELLED, 0, 0
