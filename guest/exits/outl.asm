; The cheapest way to userspace: KVM needs no instruction decoding for it.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, ABI_USER_PORT
%endmacro

%macro EXIT_ONCE 0
    out dx, eax
%endmacro

%assign CAUSE CAUSE_PORT
EXIT "outl", "outl_to_qemu portio-no-eventfd:pci-io", "port write that the VMM handles", \
    EXIT_KIND_PORT_OUT, ABI_USER_PORT, 0
