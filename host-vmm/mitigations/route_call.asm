; Makes a route's system call. Without branches, since it runs right after its own barrier.
%include "asm/routine.inc"
%include "host-vmm/offsets.inc"

ROUTINE route_call
    mov r9, rdi
    mov rax, [r9 + route.number]
    mov rdi, [r9 + route.arguments]
    mov rsi, [r9 + route.arguments + 8]
    mov rdx, [r9 + route.arguments + 16]
    mov r10, [r9 + route.arguments + 24]
    mov r8, [r9 + route.arguments + 32]
    syscall
    mov [r9 + route.answer], rax
    sub rax, [r9 + route.expected]
    neg rax                     ; sets carry unless it is 0
    adc qword [r9 + route.refusals], 0
    ret
global route_call_end
route_call_end:
