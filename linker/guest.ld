/* One flat segment: Multiboot 1 load addresses need the file to mirror memory. */
ENTRY(start32)

PHDRS
{
    image PT_LOAD FLAGS(7);
    note PT_NOTE FLAGS(4);
}

SECTIONS
{
    /* Above what firmware keeps in the first MiB and below what OVMF reserves at 8 MiB. */
    . = 2M;
    image_start = .;
    .headers : { KEEP(*(.headers)) } :image
    .note.exitbench : { KEEP(*(.note.exitbench)) } :image :note
    .text ALIGN(4K) : { *(.text .text.*) } :image
    .rodata : { *(.rodata .rodata.*) }
    .exits : { exits_start = .; KEEP(*(.exits)) exits_end = .; }
    .hypercalls : { hypercalls_start = .; KEEP(*(.hypercalls)) hypercalls_end = .; }
    /* Data on a page with code would be taken for self-modifying code. */
    sequences ALIGN(4K) : { KEEP(*(sequences)) }
    .data : { *(.data .data.*) }
    image_load_end = .;
    .bss ALIGN(4K) : { *(.bss .bss.* COMMON) }
    image_end = .;
    /DISCARD/ : { *(.comment .eh_frame .note.GNU-stack .note.gnu.*) }
}
