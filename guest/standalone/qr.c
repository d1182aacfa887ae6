/* Keeps the log, and draws it as QR pages (lib/method/qr_page.h). */
#include "guest/standalone/console.h"
#include "lib/method/names.h"
#include "lib/method/qr_page.h"

enum { VERSION = 25, MODULES = 4 * VERSION + 17, QUIET_ZONE = 4, LEAST_PIXELS = 3 };
enum { CODE_BYTES = (MODULES * MODULES + 7) / 8 + 1, LOW_CORRECTION = 0, BEST_MASK = -1 };

/* libqrcodegen, which is linked in if it is installed. */
__attribute__((weak)) bool qrcodegen_encodeText(const char *text, uint8_t *work, uint8_t *code,
                                                int correction, int least_version, int most_version,
                                                int mask, bool may_correct_more);
__attribute__((weak)) bool qrcodegen_getModule(const uint8_t *code, int x, int y);

/* Two to a byte. There is room for one more than can be shown, to detect a longer log. */
static uint8_t codes[QR_MOST_PAGES * QR_PAGE_CODES / 2 + 1];
static uint32_t count;

static void add_code(uint32_t code)
{
    if (count / 2 < sizeof(codes)) {
        codes[count / 2] |= (uint8_t)(count % 2 ? code : code << 4);
        count++;
    }
}

void qr_add_record(const char *text)
{
    char line[300];

    format_into(line, sizeof(line), "\n%s", text);
    for (const char *at = line; *at;) {
        uint32_t word = 0;
        while (word < QR_WORDS && !after_prefix(at, qr_word(word)))
            word++;
        add_code(word < QR_WORDS ? LEAST(word, QR_WORD) : QR_BYTE);
        if (word == QR_WORDS) {
            add_code((uint8_t)*at >> 4);
            add_code(*at++ & 15);
            continue;
        }
        if (word >= QR_WORD)
            add_code(word - QR_WORD);
        at = after_prefix(at, qr_word(word));
    }
}

uint32_t qr_pages(const char **why)
{
    uint32_t pages = (count + QR_PAGE_CODES - 1) / QR_PAGE_CODES;

    *why = NULL;
    if (!qrcodegen_encodeText)
        *why = "the image was built without libqrcodegen";
    else if (screen_square() < (MODULES + 2 * QUIET_ZONE) * LEAST_PIXELS)
        *why = "the screen has no graphics mode";
    else if (pages > QR_MOST_PAGES)
        *why = "the log is too long";
    return *why ? 0 : pages;
}

static void write_page(char *text, size_t size, uint32_t page, uint64_t boot_id)
{
    const char *unused;
    uint32_t first = page * QR_PAGE_CODES, end = LEAST(first + QR_PAGE_CODES, count);
    uint32_t bits = 0, held = 0;

    format_into(text, size, QR_MARK "%lu:%lu:%lu:%lu:", (uint64_t)LOG_VERSION, boot_id % 100000000,
                (uint64_t)page + 1, (uint64_t)qr_pages(&unused));
    size_t length = __builtin_strlen(text);
    /* Zeros fill the last page. The reader drops them, as they follow the record "end". */
    for (uint32_t i = first; i < end || held; i++) {
        bits = bits << 4 | (i < end ? codes[i / 2] >> (i % 2 ? 0 : 4) & 15 : 0);
        held += 4;
        if (held >= 5) {
            held -= 5;
            text[length++] = QR_DIGITS[bits >> held & 31];
        }
    }
    format_into(text + length, size - length, ":%lu", (uint64_t)log_checksum(text, length));
}

void qr_show(uint32_t page, uint64_t boot_id)
{
    enum { CR4_SSE = 3 << 9, HAS_SSE2 = 1 << 26, SIDE = MODULES + 2 * QUIET_ZONE };
    static char text[QR_PAGE_CODES];
    static uint8_t work[CODE_BYTES], code[CODE_BYTES];
    uint32_t pixels = screen_square() / SIDE;

    /* The library is built for ordinary programs. */
    cr4_enable(CR4_SSE, HAS_SSE2);
    write_page(text, sizeof(text), page, boot_id);
    if (!qrcodegen_encodeText ||
        !qrcodegen_encodeText(text, work, code, LOW_CORRECTION, VERSION, VERSION, BEST_MASK, true))
        return;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            if (!qrcodegen_getModule(code, x - QUIET_ZONE, y - QUIET_ZONE))
                screen_light((uint32_t)x * pixels, (uint32_t)y * pixels, pixels);
}
