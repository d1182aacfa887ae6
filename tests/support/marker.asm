; A whole program: the instruction that barrier_counter.c reports at.
bits 64
global _start
_start:
    nop dword [rax + "MARK"]
    mov eax, 60
    xor edi, edi
    syscall
