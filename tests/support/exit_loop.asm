; Firmware for QEMU that reads a port 4 x 20000 times, counting at address 0x1000, and exits.
; A word at 0x1004 that is not zero keeps it going.
bits 16
start:
    xor ax, ax
    mov ds, ax
    mov dx, 0x1234
again:
    times 4 in eax, dx
    inc dword [0x1000]
    cmp dword [0x1000], 20000
    jb again
    cmp word [0x1004], 0
    jne again
    mov al, 3
    out 0xf4, al                ; isa-debug-exit: status 7

    times 0xfff0 - ($ - $$) db 0
    jmp start
    times 0x10000 - ($ - $$) db 0
