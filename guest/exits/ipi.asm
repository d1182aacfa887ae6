; The next IPI follows at once, so the other vCPU may not have halted yet.
%include "guest/exits/apic.inc"

%macro EXIT_ONCE 0
    NOTE_INTERRUPTS
    SEND_TO_PEER
    AWAIT_INTERRUPT
%endmacro

USES_APIC x2apic
extern peer_halts
%define PEER peer_halts
%define EXITLESS "for the sender, with IPI virtualisation or AVIC"
EXIT "ipi", "", "IPI to a second vCPU, until it answers", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
