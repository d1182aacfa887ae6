; The effect check's chain of 64 indirect jumps. effect.c knows the sites' 32-byte stride.
%include "asm/routine.inc"

ROUTINE jump_chain
    jmp [rdi]
    align 32, int3              ; a jump with no prediction falls through, and must guess wrong
global jump_sites
jump_sites:
%assign site 1
%rep 64
    nop dword [dword rax + rax + 0] ; eight bytes between the site's two entry points
%if site < 64
    jmp [rdi + 8 * site]
%else
    ret
%endif
    align 32, int3
%assign site site + 1
%endrep
