; What the QR library, as distributions build it, expects of a C library beyond mem.c.
%include "asm/routine.inc"

extern memcpy, memset

ROUTINE __memcpy_chk
    jmp memcpy

ROUTINE __memset_chk
    jmp memset

ROUTINE __assert_fail
    ud2

ROUTINE __stack_chk_fail
    ud2
