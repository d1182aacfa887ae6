; The same exit through the x2APIC.
%define THROUGH_X2APIC
%include "guest/exits/self-ipi-tpr-sti-nop.asm"
