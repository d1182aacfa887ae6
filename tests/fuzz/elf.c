/* The guest image's loader. */
#include <stdlib.h>

#include "host-vmm/sites/backend.h"
#include "tests/fuzz/exercise.h"

void fuzz(const uint8_t *data, size_t size)
{
    static uint8_t ram[GUEST_RAM];
    struct image image = {.file = copy_of(data, size)};
    const struct exit_type *exit;
    if (image_parse(&image) == STATUS_OK) {
        multiboot2_load(&image, ram);
        struct exit_types exits = exit_types_list(&image);
        exit_find(&exits, "outl_to_kernel", &exit);
        ram[image.note.arena + ARENA_SIZE - 1] =
            ram[image.note.mailbox + sizeof(struct abi_mailbox) - 1];
    }
}
