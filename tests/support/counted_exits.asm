; Firmware for QEMU that makes exactly 100,000 port exits, and as many that stay in the kernel.
; Then it sets the word at 0x1004, and sleeps.
bits 16
start:
    xor ax, ax
    mov ds, ax
    mov esi, 100000
again:
    xor eax, eax
    cpuid
    mov dx, 0x1234
    in eax, dx
    dec esi
    jnz again
    mov word [0x1004], 1
sleep:
    hlt
    jmp sleep
    times 0xfff0 - ($ - $$) db 0
    jmp start
    times 0x10000 - ($ - $$) db 0
