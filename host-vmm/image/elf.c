/* The ELF header check. */
#include "host-vmm/image/elf.h"

bool elf_copy(const struct bytes *file, uint64_t offset, void *to, size_t size)
{
    if (!span_fits(offset, size, file->size))
        return false;
    memcpy(to, file->data + offset, size);
    return true;
}

int elf_header(const struct bytes *file, uint16_t type, Elf64_Ehdr *header)
{
    if (file->size < SELFMAG || memcmp(file->data, ELFMAG, SELFMAG) != 0)
        return REFUSE("it is not an ELF file");
    if (file->size > EI_CLASS && file->data[EI_CLASS] == ELFCLASS32)
        return REFUSE("it is a 32-bit ELF file, and 64-bit is needed");
    if (!elf_copy(file, 0, header, sizeof(*header)))
        return REFUSE("it is truncated within the ELF header");
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_X86_64)
        return REFUSE("it is built for another architecture than x86-64");
    if (header->e_type != type)
        return REFUSE("it is not %s",
                      type == ET_REL ? "a relocatable object" : "a freestanding executable");
    return STATUS_OK;
}
