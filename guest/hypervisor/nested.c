/* The second level of translation. EPT and NPT differ only in the bits of an entry. */
#include "guest/hypervisor/vendor.h"

enum { ENTRIES = 512, LARGE_SHIFT = 21, GIB_SHIFT = 30 };

extern const uint8_t image_end[]; /* linker/guest.ld */

uintptr_t nested_tables(uint64_t table_bits, uint64_t page_bits, uint64_t mmio_entry)
{
    static _Alignas(PAGE_SIZE) uint64_t top[ENTRIES], gibibytes[ENTRIES], image[ENTRIES],
        devices[ENTRIES];

    top[0] = (uintptr_t)gibibytes | table_bits;
    gibibytes[0] = (uintptr_t)image | table_bits;
    gibibytes[ABI_MMIO_ADDRESS >> GIB_SHIFT] = (uintptr_t)devices | table_bits;
    for (uint64_t page = 1; page << LARGE_SHIFT < (uintptr_t)image_end; page++)
        image[page] = page << LARGE_SHIFT | page_bits;
    devices[(ABI_MMIO_ADDRESS >> LARGE_SHIFT) % ENTRIES] = mmio_entry;
    return (uintptr_t)top;
}
