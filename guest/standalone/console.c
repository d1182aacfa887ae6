/* Formatting, and the 16550 serial port. */
#include "guest/standalone/console.h"

#include <stdarg.h>

#include "guest/shared/log_record.h"

enum { DATA = 0, INTERRUPTS = 1, FIFO = 2, LINE_CONTROL = 3, MODEM_CONTROL = 4, LINE_STATUS = 5 };
enum {
    COM1 = 0x3f8,
    FASTEST_BAUD = 115200,
    DIVISOR_LATCH = 0x80,
    EIGHT_N_ONE = 3,
    READY = 0x20,
    LINE = 256
};

static uint16_t port;

void console_open(const struct boot_info *boot)
{
    uint64_t address = COM1, baud = FASTEST_BAUD;
    screen_open(boot);
    if (!option_number(boot->command_line, "serial", &address) ||
        !option_number(boot->command_line, "baud", &baud) || address > UINT16_MAX || baud < 300 ||
        baud > FASTEST_BAUD) {
        print("exitbench: bad option; write serial=0x2f8 (or 0 for none) and baud=300..115200\n");
        halt();
    }
    /* Nothing is written to a port until it has answered like a UART. */
    if (!address || in8((uint16_t)(address + LINE_STATUS)) == 0xff)
        return;
    port = (uint16_t)address;
    out8(port + LINE_CONTROL, DIVISOR_LATCH);
    out8(port + DATA, (uint8_t)(FASTEST_BAUD / baud));
    out8(port + INTERRUPTS, (uint8_t)(FASTEST_BAUD / baud >> 8));
    out8(port + LINE_CONTROL, EIGHT_N_ONE);
    out8(port + INTERRUPTS, 0);
    out8(port + FIFO, 1);
    out8(port + MODEM_CONTROL, 3);
}

static void serial_byte(char c)
{
    /* A stuck port must not cost us the screen. */
    for (uint32_t tries = 0; port && !(in8(port + LINE_STATUS) & READY); tries++)
        if (tries == 1000000)
            port = 0;
    if (port)
        out8(port + DATA, (uint8_t)c);
}

static void serial_write(const char *text)
{
    for (; *text; text++) {
        if (*text == '\n')
            serial_byte('\r');
        serial_byte(*text);
    }
}

/* Writes backwards from end, and returns where the digits start. */
static char *digits_of(uint64_t value, char conversion, char *end)
{
    bool negative = conversion == 'd' && (int64_t)value < 0;
    uint64_t base = conversion == 'x' ? 16 : 10;
    value = negative ? -value : value;
    *end = '\0';
    do
        *--end = "0123456789abcdef"[value % base];
    while (value /= base);
    if (negative)
        *--end = '-';
    return end;
}

static size_t format_list(char *buffer, size_t size, const char *format, va_list arguments)
{
    size_t used = 0;
    for (; *format && used + 1 < size; format++) {
        if (*format != '%') {
            buffer[used++] = *format;
            continue;
        }
        bool left = *++format == '-';
        char digits[24], pad = *format == '0' ? '0' : ' ';
        size_t width = 0, length = 0;
        for (format += left; *format >= '0' && *format <= '9'; format++)
            width = width * 10 + (size_t)(*format - '0');
        format += *format == 'l';
        const char *text = *format == 's' ? va_arg(arguments, const char *)
                                          : digits_of(va_arg(arguments, uint64_t), *format,
                                                      digits + sizeof(digits) - 1);
        while (text[length])
            length++;
        size_t lead = left || width < length ? 0 : width - length;
        for (size_t i = 0; i < MOST(width, length) && used + 1 < size; i++)
            buffer[used++] = (char)(i >= lead && i - lead < length ? text[i - lead] : pad);
    }
    buffer[used] = '\0';
    return used;
}

#define FORMAT(buffer, size)                                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    format_list(buffer, size, format, arguments);                                                  \
    va_end(arguments)

void format_into(char *buffer, size_t size, const char *format, ...)
{
    FORMAT(buffer, size);
}

void print(const char *format, ...)
{
    char text[LINE];
    FORMAT(text, sizeof(text));
    serial_write(text);
    for (const char *c = text; *c; c++)
        screen_put(*c);
}

void print_serial(const char *format, ...)
{
    char text[LINE];

    FORMAT(text, sizeof(text));
    serial_write(text);
}

void log_record(const char *format, ...)
{
    static uint64_t number;
    char text[LINE], line[LINE + 32];

    FORMAT(text, sizeof(text));
    format_into(line, sizeof(line), LOG_MARK "%lu %lu %s", (uint64_t)LOG_VERSION, number++, text);
    size_t length = __builtin_strlen(line);
    format_into(line + length, sizeof(line) - length, " *%08lx\n",
                (uint64_t)log_checksum(line, length));
    serial_write(line);
    /* The next core's records start again. */
    if (__builtin_strcmp(text, "end") == 0)
        number = 0;
}
