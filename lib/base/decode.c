/* Text decoding. */
#include "lib/base/decode.h"

#include <iconv.h>

#include "lib/base/base.h"

/* UCS-2 is the form of UTF-16 that a static program can convert. It lacks only emoji. */
static void convert(struct bytes *text, const char *encoding)
{
    size_t left = text->size, room = 2 * text->size;
    char *in = (char *)text->data, *start = allocate(room + 1, 1), *out = start;
    iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);

    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    release(text->data);
    *text = (struct bytes){(uint8_t *)start, (size_t)(out - start)};
}

static void end_at(struct bytes *text, char *end)
{
    *end = '\0';
    text->size = (size_t)(end - (char *)text->data);
}

void text_decode(struct bytes *text)
{
    if (starts_with((char *)text->data, "\xff\xfe"))
        convert(text, "UCS-2LE");
    else if (starts_with((char *)text->data, "\xfe\xff"))
        convert(text, "UCS-2BE");
    char *out = (char *)text->data;
    const char *in = out, *end = in + text->size;
    if (starts_with(in, "\xef\xbb\xbf"))
        in += 3;
    for (; in < end; in++)
        if (*in)
            *out++ = *in;
    end_at(text, out);
}

/* The length of the escape sequence at text, which the final NUL always ends. */
static size_t escape_length(const char *text)
{
    size_t n = 1;

    if (text[n] == '[')
        n += 1 + strspn(text + n + 1, "0123456789;?=> !");
    else
        n += strspn(text + n, "()#");
    bool has_final_byte = text[n] >= '0' && text[n] <= '~';
    return has_final_byte ? n + 1 : n;
}

void text_tidy(struct bytes *text)
{
    char *out = (char *)text->data;

    for (const char *in = out; *in;) {
        /* Nearly every byte is plain, so this test comes first. */
        if (*in >= ' ') {
            *out++ = *in++;
            continue;
        }
        if (*in == '\033') {
            in += escape_length(in);
        } else if (*in == '\r') {
            in += strspn(in, "\r");
            if (*in == '\n')
                in++;
            *out++ = '\n';
        } else if (starts_with(in, "\xc2\xa0") || starts_with(in, "\xe2\x80\xaf")) {
            in += *in == '\xc2' ? 2 : 3;
            *out++ = ' ';
        } else if (starts_with(in, "\xef\xbb\xbf") || starts_with(in, "\xe2\x80\x8b")) {
            in += 3; /* no width: the mark of a file that was appended, or a space */
        } else if (*in == '\032') {
            in++; /* DOS ends a file with it */
        } else {
            *out++ = *in++;
        }
    }
    end_at(text, out);
}

void text_unquote(char *text)
{
    for (bool at_margin = true; *text; text++) {
        at_margin = *text == '\n' || (at_margin && strchr("> \t", *text));
        if (at_margin && *text == '>')
            *text = ' ';
    }
}
