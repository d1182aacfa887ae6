/* Formats text, and sends it to the serial ports, the screen or the QR pages. */
#include "guest/standalone/console.h"

#include "lib/method/log_record.h"

enum { LINE = 256 };

volatile uint64_t heartbeat;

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

/* The few conversions of printf that the boot image needs. */
static void format_list(char *buffer, size_t size, const char *format, va_list arguments)
{
    size_t used = 0;
    for (; *format && used + 1 < size; format++) {
        if (*format != '%') {
            buffer[used++] = *format;
            continue;
        }
        bool left = *++format == '-';
        char digits[24], pad = *format == '0' ? '0' : ' ';
        size_t width = 0;
        for (format += left; *format >= '0' && *format <= '9'; format++)
            width = width * 10 + (size_t)(*format - '0');
        format += *format == 'l';
        const char *text = *format == 's' ? va_arg(arguments, const char *)
                                          : digits_of(va_arg(arguments, uint64_t), *format,
                                                      digits + sizeof(digits) - 1);
        size_t length = __builtin_strlen(text);
        size_t lead = left || width < length ? 0 : width - length;
        for (size_t i = 0; i < MOST(width, length) && used + 1 < size; i++)
            buffer[used++] = (char)(i >= lead && i - lead < length ? text[i - lead] : pad);
    }
    buffer[used] = '\0';
}

void console_open(const struct boot_info *boot)
{
    screen_open(boot);
    if (serial_open(boot->command_line))
        return;
    print("exitbench: bad option; write serial=0x2f8 (or 0 for none) and baud=300..115200\n");
    halt();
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
    qr_add_record(text);
    heartbeat++;
    /* The next core's records start again. */
    if (__builtin_strcmp(text, "end") == 0)
        number = 0;
}
