/*
 * The module that scripts/make-iso writes. Each line is a user's sequence:
 * NAME SHA-256 ENTRY ALIGNMENT BYTES, the last three in hexadecimal.
 */
#include "guest/standalone/standalone.h"

enum { SHA256_DIGITS = 64 };

static uint32_t digit_value(char c)
{
    return (uint32_t)(c <= '9' ? c - '0' : c - 'a' + 10);
}

static uint32_t take_number(const char **text)
{
    uint32_t value = 0;

    for (; **text > ' '; ++*text)
        value = value << 4 | digit_value(**text);
    ++*text;
    return value;
}

static const char *read_line(const char *text, struct code *code)
{
    char *digest = (char *)table_room(SHA256_DIGITS + 1);

    format_into(digest, SHA256_DIGITS + 1, "%s", text);
    text += SHA256_DIGITS + 1;
    code->entry = take_number(&text);
    code->alignment = take_number(&text);
    while (text[2L * code->size] > ' ')
        code->size++;
    uint8_t *bytes = table_room(code->size);
    for (size_t i = 0; i < code->size; i++)
        bytes[i] = (uint8_t)(digit_value(text[2 * i]) << 4 | digit_value(text[2 * i + 1]));
    code->bytes = bytes;
    return digest;
}

const char *own_code_find(const char *name, struct code *code)
{
    const char *text = (const char *)options.sequences.bytes;

    for (uint32_t at = 0; at < options.sequences.size; at++) {
        const char *rest = at == 0 || text[at - 1] == '\n' ? after_prefix(text + at, name) : NULL;
        if (rest && *rest == ' ')
            return read_line(rest + 1, code);
    }
    return NULL;
}
