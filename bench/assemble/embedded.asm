; The assembler macros travel inside the program, so that one file is enough on a server.
%include "asm/routine.inc"

EMBED kernel_macros, "bench/assemble/kernel_macros.inc"
