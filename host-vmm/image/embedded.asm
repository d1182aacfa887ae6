; The guest travels inside the program, so that one file is enough on a server.
%include "asm/routine.inc"

EMBED embedded_guest, "guest.elf"
