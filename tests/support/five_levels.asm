; An entry point that leaves five-level paging on, as some firmware does.
%include "asm/routine.inc"
extern start32

bits 32
global five_levels
five_levels:
    mov ecx, cr4
    or ecx, 1 << 12
    mov cr4, ecx
    jmp start32
