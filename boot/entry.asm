; From a Multiboot loader's 32-bit protected mode, or a start-up IPI's real mode, to C in long mode.
%include "asm/routine.inc"
%include "guest/offsets.inc"

extern guest_main, secondary_job

CODE64 equ 0x08
DATA equ 0x10
CODE32 equ 0x18
STACK_SIZE equ 32 << 10
TABLE equ 0x23                  ; present, writable, accessed
LARGE_PAGE equ 0xe3             ; and dirty, so that the CPU never writes these tables

bits 32
global start32
start32:
    cld
    mov edi, eax                ; the loader's magic
    mov esi, ebx                ; its information
    mov ebp, guest_main
    mov esp, stacks + STACK_SIZE
enter_long_mode:
    lgdt [gdt_pointer]
    mov eax, 1 << 5             ; PAE alone: firmware may have left five-level paging on
    mov cr4, eax
    mov eax, level4
    mov cr3, eax
    mov ecx, 0xc0000080         ; EFER
    rdmsr
    or eax, 1 << 8              ; LME
    wrmsr
    mov eax, 0x80000033         ; paging on, and the caches, which a start-up IPI leaves off
    mov cr0, eax
    jmp CODE64:start64

secondary32:
    mov eax, DATA
    mov ds, eax
    mov ss, eax
    mov edi, 1
    lock xadd [next_cpu], edi
    lea esp, [edi + 1]
    imul esp, STACK_SIZE
    add esp, stacks
    mov ebp, [secondary_job]
    jmp enter_long_mode

bits 64
start64:
    mov eax, DATA
    mov ds, eax
    mov es, eax
    mov ss, eax
    mov esp, esp                ; upper halves are undefined after the switch
    mov ebp, ebp
    mov edi, edi
    mov esi, esi
    call rbp

; Copied below 1 MiB, where a start-up IPI can point.
bits 16
global trampoline, trampoline_end
trampoline:
    o32 lgdt [cs:gdt_pointer - trampoline]
    mov eax, cr0
    or al, 1
    mov cr0, eax
    jmp dword CODE32:secondary32
gdt_pointer:
    dw gdt.end - gdt - 1
    dd gdt
trampoline_end:

; The first 4 GiB, mapped one to one. Built here because a software KVM emulates each instruction.
section .data align=4096
global level4
level4:
    dq level3 + TABLE
    times 511 dq 0
level3:
    dq level2 + TABLE, level2 + 0x1000 + TABLE, level2 + 0x2000 + TABLE, level2 + 0x3000 + TABLE
    times 508 dq 0
level2:
%assign page 0
%rep 2048
    dq page << 21 | LARGE_PAGE
%assign page page + 1
%endrep

gdt:
    dq 0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x00cf9b000000ffff
.end:
next_cpu:
    dd 1

section .bss align=4096
stacks:
    resb STACK_SIZE * IO_MAX_VCPUS
