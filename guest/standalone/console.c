/* Sends text to the serial ports, the screen or the QR pages. */
#include "guest/standalone/console.h"

#include "lib/method/log_record.h"

enum { LINE = 256 };

volatile uint64_t heartbeat;

void console_open(const struct boot_info *boot)
{
    screen_open(boot);
    if (serial_open(boot->command_line))
        return;
    print("exitbench: bad option; write serial=0x2f8 (or 0 for none) and baud=300..115200\n");
    halt();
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
