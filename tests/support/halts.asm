; Firmware for QEMU that only halts, each time until the timer's next tick.
bits 16
start:
    xor ax, ax
    mov ds, ax
    mov ss, ax
    mov sp, 0x8000
    mov dword [8 * 4], 0xf0000000 + (tick - $$)
    mov ecx, 0x1b               ; with the APIC off, the PIC's interrupts reach the CPU
    rdmsr
    and ah, ~8
    wrmsr
    mov si, setup
    mov cx, (setup_end - setup) / 2
    xor dx, dx
program:
    cs lodsw
    mov dl, ah
    out dx, al
    loop program
sleep:
    sti
    hlt
    jmp sleep
tick:
    iret
; Value and port: the PIC at vector 8 with automatic end of interrupt, and the timer at 100 Hz.
setup:
    db 0x11, 0x20, 0x08, 0x21, 0x04, 0x21, 0x03, 0x21, 0xfe, 0x21
    db 0x34, 0x43, 0x9c, 0x40, 0x2e, 0x40
setup_end:
    times 0xfff0 - ($ - $$) db 0
    jmp 0xf000:0
    times 0x10000 - ($ - $$) db 0
