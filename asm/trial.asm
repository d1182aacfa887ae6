; trial_call (sequence.h): runs a sequence once and checks that it kept the calling convention.
%include "asm/routine.inc"

%define KEPT rbx, rbp, r12, r13, r14, r15

%macro MARK 1-*
%assign answer 2
%rep %0
    mov %1, 0x5eed00005eed0000 + answer * 0x0101
%assign answer answer + 1
%rotate 1
%endrep
%endmacro

%macro CHECK 1-*
%assign answer 2
%rep %0
    mov eax, answer
    mov rcx, 0x5eed00005eed0000 + answer * 0x0101
    cmp %1, rcx
    jne .done
%assign answer answer + 1
%rotate 1
%endrep
%endmacro

ROUTINE trial_call
    SAVE_REGISTERS
    mov [saved_rsp], rsp
    MARK KEPT
    call rdx
    mov eax, 1
    cmp rsp, [saved_rsp]
    jne .done
    CHECK KEPT
    pushfq
    pop rcx
    mov eax, answer
    bt ecx, 10
    jc .done
    xor eax, eax
.done:
    cld
    mov rsp, [saved_rsp]
    RESTORE_REGISTERS
    ret

section .bss
alignb 8
saved_rsp: resq 1
