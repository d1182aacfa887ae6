; What every NASM file starts from: the shared constants, routines and the timestamp.
%include "lib/method/offsets.inc"

bits 64
default rel
section .note.GNU-stack noalloc noexec nowrite progbits
section .text align=64

%macro ROUTINE 1
section .text
align 64, int3
global %1:function
%1:
%endmacro

; The registers that a System V function keeps, and padding that aligns the stack for a call.
%macro SAVE_REGISTERS 0
    push rbx
    push rbp
    push r12
    push r13
    push r14
    push r15
    push rax
%endmacro

%macro RESTORE_REGISTERS 0
    pop rcx
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbp
    pop rbx
%endmacro

; The TSC in EDX:EAX. RDTSCP waits for earlier instructions but does not hold back later ones,
; hence the LFENCE (Intel SDM vol. 2B). CPUID is no fence here: in a guest it exits.
%macro TIMESTAMP 0-1 rdtscp
%ifidn %1, rdtscp
    rdtscp
%else
    lfence
    rdtsc
%endif
    lfence
%endmacro

; A direct call whose target is set before each block. An indirect one would lean on the very
; predictor that the mitigations disturb.
%macro PATCHED_CALL 1
    db 0xe8
    dd 0
%1:
%endmacro

; A file's bytes, from the symbol %1 to %1_end.
%macro EMBED 2
section .rodata align=64
global %1, %1_end
%1:
    incbin %2
%1_end:
%endmacro
