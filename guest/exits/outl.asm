; The cheapest way to userspace: KVM needs no instruction decoding for it.
%include "guest/exits/exit.inc"

%define SET_UP mov edx, ABI_USER_PORT
%define EXIT_ONCE out dx, eax

%assign CAUSE CAUSE_PORT
EXIT "outl", "outl_to_qemu portio-no-eventfd:pci-io", "port write that the VMM handles", \
    EXIT_KIND_PORT_OUT, ABI_USER_PORT, 0
