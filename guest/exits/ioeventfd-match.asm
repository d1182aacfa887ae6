; As ioeventfd, but KVM first compares the value.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, ABI_EVENTFD_PORT
    mov eax, ABI_EVENTFD_DATA
%endmacro

%define EXIT_ONCE out dx, eax

EXIT "ioeventfd-match", "portio-datamatch-eventfd:pci-io", "port write that matches an eventfd", \
    EXIT_KIND_KERNEL, 0, FACILITY_PORT_MATCH
