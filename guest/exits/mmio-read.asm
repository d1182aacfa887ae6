; KVM emulates the load, and finishes it in the next KVM_RUN.
%include "guest/exits/exit.inc"

%define SET_UP mov edx, ABI_MMIO_ADDRESS
%define EXIT_ONCE mov eax, [rdx]

%assign CAUSE CAUSE_MMIO
EXIT "mmio-read", "", "MMIO read that the VMM handles", \
    EXIT_KIND_MMIO, ABI_MMIO_ADDRESS, 0
