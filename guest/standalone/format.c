/* The few conversions of printf that the boot image needs. */
#include "guest/standalone/console.h"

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

void format_list(char *buffer, size_t size, const char *format, va_list arguments)
{
    size_t used = 0;
    for (; *format && used + 1 < size; format++) {
        if (*format != '%') {
            buffer[used++] = *format;
            continue;
        }
        bool left = *++format == '-';
        char digits[24] = "", pad = *format == '0' ? '0' : ' ';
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

void format_into(char *buffer, size_t size, const char *format, ...)
{
    FORMAT(buffer, size);
}
