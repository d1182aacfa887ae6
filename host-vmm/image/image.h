/* A guest image that has passed every check, and its catalogue of exits. */
#pragma once

#include "guest/abi.h"
#include "lib/base/base.h"

enum {
    GUEST_RAM = 16 << 20,
    GUEST_LOWEST = 1 << 20, /* below it go the boot information and firmware */
    IMAGE_LIMIT_MIB = 16,
    MAX_SEGMENTS = 8,
    MAX_EXITS = 64,
};

struct segment {
    uint64_t address, offset, file_size, memory_size;
};

struct image {
    struct bytes file;
    uint32_t entry;
    size_t segment_count, exit_count;
    struct segment segments[MAX_SEGMENTS];
    struct abi_note note;
    struct abi_exit exits[MAX_EXITS];
};

/* Reads path, or the guest built into this program if path is NULL. */
int image_open(struct image *image, const char *path);

/* Checks image->file and fills in the rest. */
int image_parse(struct image *image);

static inline bool exit_reaches_userspace(const struct abi_exit *exit)
{
    return exit->kind > EXIT_KIND_KERNEL;
}

enum { MULTIBOOT2_MAGIC = 0x36d76289, MULTIBOOT2_INFO = 0x9000 };
bool multiboot2_has_header(const struct bytes *file);

/* Puts the image and its boot information in GUEST_RAM bytes of zeroed memory. */
void multiboot2_load(const struct image *image, uint8_t *ram);
