/* What the two ELF readers share. Every offset from a file passes through span_fits(). */
#pragma once

#include <elf.h>

#include "lib/base/base.h"

/* Whether size bytes at offset lie within limit bytes. Cannot overflow. */
static inline bool span_fits(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

/* Copies, because a file's structures need not be aligned. False if they lie outside it. */
bool elf_copy(const struct bytes *file, uint64_t offset, void *to, size_t size);

/* Checks for a whole header of 64-bit x86 ELF of the given type. */
int elf_header(const struct bytes *file, uint16_t type, Elf64_Ehdr *header);
