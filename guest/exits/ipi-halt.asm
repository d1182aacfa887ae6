; The round trip includes a wait of 2,000 TSC cycles, in which the other vCPU halts.
%include "guest/exits/apic.inc"

%macro EXIT_ONCE 0
    NOTE_INTERRUPTS
    SEND_TO_PEER
    AWAIT_INTERRUPT
    rdtsc
    lea esi, [rax + 2000]
%%wait:
    rdtsc
    sub eax, esi
    js %%wait
%endmacro

USES_APIC x2apic
extern peer_halts
%define PEER peer_halts
%define EXITLESS "for the sender, with IPI virtualisation or AVIC"
EXIT "ipi-halt", "", "IPI to a second vCPU that has halted", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
