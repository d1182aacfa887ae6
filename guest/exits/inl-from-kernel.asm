; One byte despite the name, as in kvm-unit-tests: the in-kernel PIC's trigger-mode register.
%include "guest/exits/exit.inc"

%define SET_UP mov edx, 0x4d0
%define EXIT_ONCE in al, dx

%assign CAUSE CAUSE_PORT
EXIT "inl-from-kernel", "", "port read from the in-kernel PIC", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
