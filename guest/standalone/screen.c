/* The screen that the loader set up: VGA text, or a framebuffer with GRUB's own PF2 font. */
#include "guest/standalone/console.h"

enum {
    TYPE_RGB = 1,
    TYPE_TEXT = 2,
    CELL_WIDTH = 8,
    CELL_HEIGHT = 16,
    LEAST_COLUMNS = 80,
    LEAST_ROWS = 30,
    ASCENT = 13,
    GLYPH_HEADER = 10
};
enum { LARGE_PAGE_SIZE = 2 << 20, TABLE = 0x23, LARGE_PAGE = 0xe3, WINDOW_GIB = 4 };

extern uint64_t level4[]; /* boot/entry.asm */

static struct framebuffer screen;
static volatile uint8_t *pixels;
static uint32_t columns, rows, column, row;
static uint32_t scale = 1; /* pixels for each of the font's */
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

/* All bits set is white in every pixel layout. */
static void light(uint64_t x, uint64_t y, uint32_t side)
{
    uint64_t depth = (screen.bits + 7U) / 8;

    for (uint64_t line = y; line < y + side; line++)
        __builtin_memset((uint8_t *)pixels + line * screen.pitch + x * depth, 0xff, side * depth);
}

static void draw(uint64_t at_column, uint64_t at_row, char c)
{
    if (screen.type == TYPE_TEXT) {
        *(volatile uint16_t *)(pixels + at_row * screen.pitch + at_column * 2) =
            (uint16_t)(0x0700 | c);
        return;
    }
    const uint8_t *glyph = glyphs[c & 127];
    for (uint32_t y = 0; y < CELL_HEIGHT && glyph; y++)
        for (uint32_t x = 0; x < CELL_WIDTH; x++)
            if (glyph_has(glyph, (int)x, (int)y))
                light((at_column * CELL_WIDTH + x) * scale, (at_row * CELL_HEIGHT + y) * scale,
                      scale);
}

void screen_open(const struct boot_info *boot)
{
    screen = boot->framebuffer;
    if (!screen.address ||
        (screen.type != TYPE_TEXT && (screen.type != TYPE_RGB || !boot->font.bytes)))
        return;
    pixels = map_window(screen.address);
    scale = MOST(LEAST(screen.width / (LEAST_COLUMNS * CELL_WIDTH),
                       screen.height / (LEAST_ROWS * CELL_HEIGHT)),
                 1);
    columns = screen.type == TYPE_TEXT ? screen.width : screen.width / (CELL_WIDTH * scale);
    rows = screen.type == TYPE_TEXT ? screen.height : screen.height / (CELL_HEIGHT * scale);
    if (screen.type == TYPE_RGB)
        index_font(boot->font.bytes, boot->font.size);
    screen_clear();
}

uint32_t screen_clear(void)
{
    if (screen.type == TYPE_RGB && pixels)
        __builtin_memset((uint8_t *)pixels, 0, (size_t)screen.pitch * screen.height);
    for (uint32_t cell = 0; cell < columns * rows && screen.type == TYPE_TEXT; cell++)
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

uint32_t screen_square(void)
{
    return pixels && screen.type == TYPE_RGB
               ? LEAST(screen.width, screen.height - CELL_HEIGHT * scale)
               : 0;
}

void screen_light(uint32_t x, uint32_t y, uint32_t side)
{
    light(x + (screen.width - screen_square()) / 2, y + CELL_HEIGHT * scale, side);
}
