/* The loader's side of Multiboot2 (specification 2.0, sections 3.1 and 3.6). */
#include "host-vmm/image/elf.h"
#include "host-vmm/image/image.h"

bool multiboot2_has_header(const struct bytes *file)
{
    uint32_t words[4];
    for (uint64_t at = 0; at < 32768 && elf_copy(file, at, words, sizeof(words)); at += 8)
        if (words[0] == 0xe85250d6 && words[1] == 0 && words[0] + words[2] + words[3] == 0)
            return true;
    return false;
}

void multiboot2_load(const struct image *image, uint8_t *ram)
{
    static const struct {
        uint32_t total_size, reserved;
        uint32_t line_type, line_size;
        char line[24];
        uint32_t end_type, end_size;
    } information = {sizeof(information), 0, 1, 32, "exitbench-hosted", 0, 8};

    for (const struct segment *s = image->segments; s < image->segments + image->segment_count; s++)
        memcpy(ram + s->address, image->file.data + s->offset, s->file_size);
    memcpy(ram + MULTIBOOT2_INFO, &information, sizeof(information));
}
