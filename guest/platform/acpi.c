/* Finds ACPI's tables, where they lie in the 4 GiB that we map. */
#include "guest/platform/platform.h"

enum { TABLE_HEADER = 36 };

static const uint8_t *list;
static bool is_wide;

uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;

    __builtin_memcpy(&word, bytes, sizeof(word));
    return word;
}

void acpi_open(const uint8_t *pointer)
{
    is_wide = pointer[15] >= 2 && word_at(pointer + 24) && !word_at(pointer + 28);
    list = (const uint8_t *)(uintptr_t)word_at(pointer + (is_wide ? 24 : 16));
}

const uint8_t *acpi_table(const char *signature, uint32_t least_size)
{
    for (uint32_t at = TABLE_HEADER; list && at < word_at(list + 4); at += is_wide ? 8 : 4) {
        const uint8_t *table = (const uint8_t *)(uintptr_t)word_at(list + at);
        if (table && !(is_wide && word_at(list + at + 4)) &&
            word_at(table) == word_at((const uint8_t *)signature) &&
            word_at(table + 4) >= least_size)
            return table;
    }
    return NULL;
}
