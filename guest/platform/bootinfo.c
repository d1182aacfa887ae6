/* Reads what a Multiboot 1 or 2 loader left for us. */
#include "guest/platform/platform.h"

enum { MULTIBOOT1 = 0x2badb002, MULTIBOOT2 = 0x36d76289 };
enum {
    TAG_END = 0,
    TAG_COMMAND_LINE = 1,
    TAG_MODULE = 3,
    TAG_MEMORY_MAP = 6,
    TAG_FRAMEBUFFER = 8,
    TAG_OLD_ACPI = 14,
    TAG_ACPI = 15
};

enum { PAGE = 4096, LOW_MEMORY_END = 0x9f000, AVAILABLE = 1 };

static bool overlaps(uint32_t page, struct module module)
{
    return page < (uintptr_t)module.bytes + module.size && page + PAGE > (uintptr_t)module.bytes;
}

static bool is_available(uint32_t page, const uint32_t *map)
{
    for (const uint32_t *entry = map + 4; entry < map + map[1] / 4; entry += map[2] / 4)
        if (entry[4] == AVAILABLE && !entry[1] && entry[0] <= page &&
            (entry[3] || (uint64_t)entry[0] + entry[2] >= page + PAGE))
            return true;
    return false;
}

/* GRUB may put the modules, and its information for us, anywhere in low memory. */
static uint32_t find_start_page(const struct boot_info *info, const uint32_t *words,
                                const uint32_t *map)
{
    for (uint32_t page = PAGE; page < LOW_MEMORY_END; page += PAGE)
        if (is_available(page, map) && !overlaps(page, info->font) &&
            !overlaps(page, info->sequences) &&
            !overlaps(page, (struct module){(const uint8_t *)words, words[0]}))
            return page;
    return 0;
}

void boot_info_read(struct boot_info *info, uint32_t magic, uintptr_t address)
{
    const uint32_t *words = (const uint32_t *)address, *map = NULL;
    *info = (struct boot_info){.command_line = ""};
    if (magic == MULTIBOOT1 && words[0] & BIT(2))
        info->command_line = (const char *)(uintptr_t)words[4];
    if (magic != MULTIBOOT2)
        return;
    for (const uint32_t *tag = words + 2; tag[0] != TAG_END; tag += align_up(tag[1], 8) / 4) {
        if (tag[0] == TAG_COMMAND_LINE) {
            info->command_line = (const char *)(tag + 2);
        } else if (tag[0] == TAG_MODULE) {
            bool is_font = !option_find((const char *)(tag + 4), "sequences");
            *(is_font ? &info->font : &info->sequences) =
                (struct module){(const uint8_t *)(uintptr_t)tag[2], tag[3] - tag[2]};
        } else if (tag[0] == TAG_ACPI || (tag[0] == TAG_OLD_ACPI && !info->acpi)) {
            info->acpi = (const uint8_t *)(tag + 2);
        } else if (tag[0] == TAG_MEMORY_MAP) {
            map = tag;
        } else if (tag[0] == TAG_FRAMEBUFFER) {
            info->framebuffer = (struct framebuffer){
                (uint64_t)tag[3] << 32 | tag[2], tag[4], tag[5], tag[6], (uint8_t)tag[7],
                (uint8_t)(tag[7] >> 8)};
        }
    }
    if (map)
        start_page = find_start_page(info, words, map);
    if (info->acpi)
        acpi_open(info->acpi);
}

const char *option_find(const char *line, const char *key)
{
    while (*line) {
        while (*line == ' ' || *line == '-')
            line++;
        size_t n = 0;
        while (key[n] && line[n] == key[n])
            n++;
        if (!key[n] && line[n] == '=')
            return line + n + 1;
        if (!key[n] && (line[n] == ' ' || !line[n]))
            return "";
        while (*line && *line != ' ')
            line++;
    }
    return NULL;
}

bool option_number(const char *line, const char *key, uint64_t *value)
{
    const char *text = option_find(line, key);
    if (!text)
        return true;
    uint64_t base = 10, digits = 0;
    if (text[0] == '0' && text[1] == 'x') {
        base = 16;
        text += 2;
    }
    for (*value = 0; *text && *text != ' '; text++, digits++) {
        uint64_t digit = (uint64_t)(*text <= '9' ? *text - '0' : (*text | 0x20) - 'a' + 10);
        if (digit >= base)
            return false;
        *value = *value * base + digit;
    }
    return digits > 0 && digits <= 15;
}
