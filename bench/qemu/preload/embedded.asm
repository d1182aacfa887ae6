; The preloaded library travels inside the program.
%include "asm/routine.inc"

EMBED embedded_library, "preload.so"
