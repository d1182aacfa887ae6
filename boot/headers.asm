; What loaders look for in the first bytes of the image.
%include "asm/routine.inc"
%include "guest/offsets.inc"

extern start32, image_start, image_load_end, image_end
extern exits_start, exits_end, mailbox, arena, io_status

section .headers progbits alloc align=8

multiboot2:
    dd 0xe85250d6, 0, .end - multiboot2
    dd 0x100000000 - 0xe85250d6 - (.end - multiboot2)
    dw 4, 1                     ; optional: we can use a VGA text console
    dd 12, 2, 0
    dw 5, 1                     ; optional: any framebuffer, which is all that UEFI offers
    dd 20, 0, 0, 32, 0
    dw 0, 0
    dd 8
.end:

; QEMU's -kernel knows only Multiboot 1, and takes a 64-bit file only with load addresses.
multiboot1:
    dd 0x1badb002, 1 << 16, 0x100000000 - 0x1badb002 - (1 << 16)
    dd multiboot1, image_start, image_load_end, image_end, start32

section .note.exitbench note alloc align=4
    dd 10, abi_note_size, ABI_NOTE_TYPE
    db "exitbench", 0, 0, 0
    dd ABI_VERSION, exits_start, exits_end, mailbox, arena, io_status
