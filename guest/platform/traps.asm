; Turns a CPU exception into a return from guarded() (platform.h).
%include "asm/routine.inc"

extern last_fault, unguarded_fault

MACHINE_CHECK equ 18

ROUTINE guarded
    SAVE_REGISTERS
    mov [guard_rsp], rsp
    mov rax, rdi
    mov rdi, rsi
    call rax
    mov eax, 1
unwind:
    mov qword [guard_rsp], 0
    RESTORE_REGISTERS
    ret

; One stub of 16 bytes for each of the 32 exception vectors.
ROUTINE trap_stubs
%assign vector 0
%rep 32
%if vector == 2
    iretq                       ; an NMI is not our fault
%else
%if (1 << vector) & 0x60227d00 == 0
    push 0                      ; the CPU pushes no error code for this one
%endif
    push vector
    jmp trapped
%endif
    align 16, int3
%assign vector vector + 1
%endrep

trapped:
    cld
    pop qword [last_fault]
    pop rax
    pop qword [last_fault + 8]
    mov rax, [guard_rsp]
    test rax, rax
    jz .unguarded
    cmp qword [last_fault], MACHINE_CHECK
    je .unguarded               ; it is no fault of the job, and nothing can be trusted after it
    mov rsp, rax
    xor eax, eax
    jmp unwind
.unguarded:
    and rsp, -16
    call unguarded_fault

section .bss
alignb 8
guard_rsp: resq 1
