/* Text as it arrives in mail. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bench/import/readers.h"
#include "host-vmm/base/decode.h"
#include "host-vmm/base/text.h"

char *next_line(struct lines *lines)
{
    char *line = strsep(&lines->rest, "\n");
    if (!line)
        return NULL;
    lines->number++;
    for (lines->depth = 0; *line == '>' || *line == ' ' || *line == '\t'; line++)
        lines->depth += *line == '>';
    return text_trim(line);
}

static bool is_hex_pair(const char *text)
{
    return text[0] && strchr("0123456789ABCDEF", text[0]) && text[1] &&
           strchr("0123456789ABCDEF", text[1]);
}

/* An encoder leaves no = bare, so one bare = means that the text is not encoded. */
static bool is_quoted_printable(const char *text)
{
    bool telling = false;
    for (const char *mark = text; (mark = strchr(mark, '=')); mark++) {
        if (mark[1] != '\n' && !is_hex_pair(mark + 1))
            return false;
        telling |= mark[1] == '\n' || starts_with(mark, "=3D") || starts_with(mark, "=20\n") ||
                   starts_with(mark, "=09") || starts_with(mark, "=0D") ||
                   starts_with(mark, "=C2=A0");
    }
    return telling;
}

char *readable_text(struct bytes *text)
{
    text_decode(text);
    char *start = (char *)text->data, *out = start;
    if (!is_quoted_printable(start))
        return start;
    for (const char *in = start; *in; in++) {
        if (*in != '=') {
            *out++ = *in;
        } else if (*++in != '\n') {
            *out++ = (char)strtoul((char[]){in[0], in[1], '\0'}, NULL, 16);
            in++;
        }
    }
    *out = '\0';
    text->size = (size_t)(out - start);
    text_decode(text);
    return (char *)text->data;
}

size_t split_words(char *line, const char *separators, char **words, size_t room)
{
    size_t count = 0;
    for (char *word; (word = strsep(&line, separators));)
        if (word[0] && count++ < room)
            words[count - 1] = word;
    return count;
}

bool parse_plain_number(const char *text, double *value)
{
    size_t whole = strspn(text, "0123456789"),
           fraction = text[whole] == '.' ? strspn(text + whole + 1, "0123456789") : 0;
    *value = strtod(text, NULL);
    return whole > 0 && whole <= 15 && !text[whole + (fraction ? fraction + 1 : 0)] &&
           (fraction != 3 || whole > 3);
}
