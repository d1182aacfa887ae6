; One byte despite the name, as in kvm-unit-tests: the in-kernel PIC's trigger-mode register.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov edx, 0x4d0
    xor eax, eax
%endmacro

%define EXIT_ONCE out dx, al

%assign CAUSE CAUSE_PORT
EXIT "outl-to-kernel", "", "port write to the in-kernel PIC", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
