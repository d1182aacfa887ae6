; The guest and the assembler macros travel inside the program: one file is enough on a server.
%include "asm/routine.inc"

EMBED embedded_guest, "guest.elf"
EMBED kernel_macros, "host-vmm/toolchain/kernel_macros.inc"
