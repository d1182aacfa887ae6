/* Text decoding. */
#include "host-vmm/base/decode.h"

#include <stdlib.h>
#include <string.h>

/* PowerShell's > writes UTF-16. Without a mark, an ASCII first character gives the order away. */
static void from_utf16(struct bytes *text)
{
    const uint8_t *in = text->data;
    if (text->size < 4)
        return;
    bool little = (in[0] == 0xff && in[1] == 0xfe) || (in[0] && !in[1] && in[2] && !in[3]);
    bool big = (in[0] == 0xfe && in[1] == 0xff) || (!in[0] && in[1] && !in[2] && in[3]);
    if (!little && !big)
        return;
    uint8_t *out = allocate(text->size / 2 * 3 + 1, 1);
    size_t used = 0;
    for (size_t i = 0; i + 1 < text->size; i += 2) {
        uint32_t code = (uint32_t)in[i + little] << 8 | in[i + big];
        if (code >= 0xdc00 && code < 0xe000 && i >= 2 && (in[i - 2 + little] & 0xfc) == 0xd8)
            code = 0x10000 + (((in[i - 2 + little] & 3U) << 8 | in[i - 2 + big]) << 10) +
                   (code - 0xdc00);
        else if (code >= 0xd800 && code < 0xe000)
            continue;
        unsigned extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        out[used++] = (uint8_t)(extra ? 0xff80U >> extra | code >> 6 * extra : code);
        while (extra--)
            out[used++] = (uint8_t)(0x80 | (code >> 6 * extra & 0x3f));
    }
    free(text->data);
    *text = (struct bytes){out, used};
}

/* The length of the escape sequence at text, which the final NUL always ends. */
static size_t escape_length(const char *text)
{
    size_t n = 1;
    if (text[n] == '[')
        n += 1 + strspn(text + n + 1, "0123456789;?=> !");
    else
        n += strspn(text + n, "()#");
    return n + (text[n] >= '0' && text[n] <= '~');
}

void text_decode(struct bytes *text)
{
    static const char *const replacements[][2] = {
        {"\xef\xbb\xbf", ""}, {"\xe2\x80\x8b", ""}, {"\xc2\xa0", " "}, {"\xe2\x80\xaf", " "}};
    from_utf16(text);
    char *out = (char *)text->data;
    for (const char *in = out, *end = in + text->size; in < end;) {
        size_t r = *in & 0x80 ? 0 : COUNT(replacements);
        while (r < COUNT(replacements) &&
               strncmp(in, replacements[r][0], strlen(replacements[r][0])) != 0)
            r++;
        if (r < COUNT(replacements)) {
            in += strlen(replacements[r][0]);
            out = mempcpy(out, replacements[r][1], strlen(replacements[r][1]));
        } else if (*in == '\033') {
            in += escape_length(in);
        } else if (*in == '\r') {
            in += strspn(in, "\r");
            in += *in == '\n';
            *out++ = '\n';
        } else if (*in && *in != '\032') {
            *out++ = *in++;
        } else {
            in++;
        }
    }
    *out = '\0';
    text->size = (size_t)(out - (char *)text->data);
}
