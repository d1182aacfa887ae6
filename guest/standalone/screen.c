/* The screen that the loader set up: VGA text, or a framebuffer with GRUB's own PF2 font. */
#include "guest/standalone/console.h"

enum {
    TYPE_RGB = 1,
    TYPE_TEXT = 2,
    CELL_WIDTH = 8,
    CELL_HEIGHT = 16,
    ASCENT = 13,
    GLYPH_HEADER = 10
};
enum { LARGE_PAGE_SIZE = 2 << 20, TABLE = 0x23, LARGE_PAGE = 0xe3, WINDOW_GIB = 4 };

extern uint64_t level4[]; /* boot/entry.asm */

static struct framebuffer screen;
static volatile uint8_t *pixels;
static uint32_t columns, rows, column, row;
static const uint8_t *glyphs[128];

static uint32_t big_endian(const uint8_t *bytes, size_t count)
{
    uint32_t value = 0;
    while (count--)
        value = value << 8 | *bytes++;
    return value;
}

/* PF2 is a list of named sections; CHIX holds 9 bytes a character: code, flags, file offset. */
static void index_font(const uint8_t *font, uint32_t size)
{
    for (uint64_t at = 0; at + 8 <= size; at += 8 + (uint64_t)big_endian(font + at + 4, 4)) {
        uint64_t end = at + 8 + big_endian(font + at + 4, 4);
        if (big_endian(font + at, 4) != 0x43484958 || end > size)
            continue;
        for (const uint8_t *entry = font + at + 8; entry + 9 <= font + end; entry += 9)
            if (big_endian(entry, 4) < COUNT(glyphs) && big_endian(entry + 5, 4) < size)
                glyphs[big_endian(entry, 4)] = font + big_endian(entry + 5, 4);
    }
}

/* A framebuffer may lie above 4 GiB, so it is mapped just past the first four. */
static volatile uint8_t *map_window(uint64_t address)
{
    static _Alignas(4096) uint64_t table[512];
    uint64_t *level3 = (uint64_t *)(level4[0] & ~0xfffULL), offset = address % LARGE_PAGE_SIZE;
    for (uint64_t i = 0;
         i * LARGE_PAGE_SIZE < offset + (uint64_t)screen.pitch * screen.height && i < COUNT(table);
         i++)
        table[i] = (address - offset + i * LARGE_PAGE_SIZE) | LARGE_PAGE;
    level3[WINDOW_GIB] = (uintptr_t)table | TABLE;
    __asm__ volatile("" : : : "memory");
    return (volatile uint8_t *)(((uint64_t)WINDOW_GIB << 30) + offset);
}

static bool glyph_has(const uint8_t *glyph, int x, int y)
{
    int width = (int)big_endian(glyph, 2), height = (int)big_endian(glyph + 2, 2);
    x -= (int16_t)big_endian(glyph + 4, 2);
    y -= ASCENT - height - (int16_t)big_endian(glyph + 6, 2);
    int bit = y * width + x;
    return x >= 0 && x < width && y >= 0 && y < height &&
           glyph[GLYPH_HEADER + bit / 8] & 0x80 >> bit % 8;
}

static void draw(uint64_t at_column, uint64_t at_row, char c)
{
    if (screen.type == TYPE_TEXT) {
        *(volatile uint16_t *)(pixels + at_row * screen.pitch + at_column * 2) =
            (uint16_t)(0x0700 | c);
        return;
    }
    const uint8_t *glyph = c == ' ' ? NULL : glyphs[c & 127];
    uint64_t depth = (screen.bits + 7U) / 8;
    for (int y = 0; y < CELL_HEIGHT; y++) {
        volatile uint8_t *line = pixels + (at_row * CELL_HEIGHT + (uint64_t)y) * screen.pitch +
                                 at_column * CELL_WIDTH * depth;
        /* All bits set is white in every pixel layout. */
        for (uint64_t byte = 0; byte < CELL_WIDTH * depth; byte++)
            line[byte] = glyph && glyph_has(glyph, (int)(byte / depth), y) ? 0xff : 0;
    }
}

void screen_open(const struct boot_info *boot)
{
    screen = boot->framebuffer;
    if (!screen.address ||
        (screen.type != TYPE_TEXT && (screen.type != TYPE_RGB || !boot->font.bytes)))
        return;
    pixels = map_window(screen.address);
    columns = screen.type == TYPE_TEXT ? screen.width : LEAST(screen.width / CELL_WIDTH, 100);
    rows = screen.type == TYPE_TEXT ? screen.height : LEAST(screen.height / CELL_HEIGHT, 60);
    if (screen.type == TYPE_RGB)
        index_font(boot->font.bytes, boot->font.size);
    screen_clear();
}

uint32_t screen_clear(void)
{
    for (uint32_t cell = 0; cell < columns * rows; cell++)
        draw(cell % columns, cell / columns, ' ');
    column = row = 0;
    return rows;
}

/* There is no scrolling: the result is shown in pages. */
void screen_put(char c)
{
    if (c == '\n') {
        column = 0;
        row++;
    } else if (column < columns && row < rows) {
        draw(column++, row, c);
    }
}
