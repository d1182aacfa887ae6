; How a virtio doorbell avoids userspace. The host checks the eventfd's count.
%include "guest/exits/exit.inc"

%define SET_UP mov edx, ABI_EVENTFD_PORT
%define EXIT_ONCE out dx, eax

EXIT "ioeventfd", "portio-wildcard-eventfd:pci-io", "port write that signals an eventfd", \
    EXIT_KIND_KERNEL, 0, FACILITY_IOEVENTFD
