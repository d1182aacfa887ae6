; How a virtio doorbell avoids userspace. The host checks the eventfd's count.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, ABI_EVENTFD_PORT
%endmacro

%macro EXIT_ONCE 0
    out dx, eax
%endmacro

EXIT "ioeventfd", "portio-wildcard-eventfd:pci-io", "port write that signals an eventfd", \
    EXIT_KIND_KERNEL, 0, FACILITY_IOEVENTFD
