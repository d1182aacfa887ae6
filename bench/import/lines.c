/* Text as it arrives in mail. */
#include "bench/import/documents.h"
#include "lib/base/decode.h"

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

/* An encoder leaves no = bare, so one bare = means that the text is not encoded. */
static bool is_quoted_printable(const char *text)
{
    static const char *const signs[] = {"=\n", "=3D", "=20\n", "=09", "=0D", "=C2=A0", NULL};

    for (const char *mark = text; (mark = strchr(mark, '=')); mark++)
        if (mark[1] != '\n' && strspn(mark + 1, DIGITS "ABCDEF") < 2)
            return false;
    return contains_any(text, signs);
}

void mail_decode(struct bytes *text)
{
    char *start = (char *)text->data, *out = start;

    if (!is_quoted_printable(start))
        return;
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
    text_tidy(text);
}

static size_t span_of(const char *text, char element)
{
    size_t length = 0;

    switch (element) {
    case '#':
        return strspn(text, DIGITS);
    case ' ':
        return strspn(text, " \t");
    case '~':
        return strcspn(text, " \t");
    case '@':
        while (isalpha((unsigned char)text[length]))
            length++;
        return length;
    default:
        return *text == element;
    }
}

char *match_prefix(const char *text, const char *pattern)
{
    for (; text && *pattern; pattern++) {
        size_t length = span_of(text, *pattern);
        text = length ? text + length : NULL;
    }
    return (char *)text;
}

static char *after_any(const char *text, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (match_prefix(text, *patterns))
            return match_prefix(text, *patterns);
    return NULL;
}

char *skip_stamp(char *line)
{
    static const char *const stamps[] = {"@ @ # #:#:# # ", "@ # #:#:#", "#-#-#T#:#:#",
                                         "#-#-# #:#:#",    "#:#:#",     NULL};
    static const char *const bracketed[] = {"[ #.#", "[#.#", "[#:#", "[#-#-#", "[@ @ #", NULL};
    char *rest = after_any(line, stamps);

    if (rest && rest[-1] != ' ')
        rest += strspn(rest, DIGITS ".,:+-Z"); /* a fraction and a zone */
    if (after_any(line, bracketed) && strchr(line, ']'))
        rest = strchr(line, ']') + 1;
    if (!rest)
        return line;
    /* The journal adds a host and a program. */
    char *unit = match_prefix(rest, " ~ "), *end = unit ? match_prefix(unit, "~") : NULL;
    if (end && end - unit > 2 && starts_with(end - 2, "]:"))
        rest = end;
    return rest + strspn(rest, " \t");
}

bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

bool contains_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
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
    size_t whole = strspn(text, DIGITS);
    size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    *value = strtod(text, NULL);
    return whole > 0 && whole <= 15 && !text[whole + (fraction ? fraction + 1 : 0)] &&
           (fraction != 3 || whole > 3);
}

double scaled_number(const char *text, double step)
{
    static const char prefixes[] = "KMGTP";
    char *unit;
    double value = strtod(text, &unit);
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;

    return prefix ? value * pow(step, (double)(prefix - prefixes + 1)) : value;
}

double fraction_after(const char *mark)
{
    return strtod(textf("0.%.*s", (int)strspn(mark + 1, DIGITS), mark + 1), NULL);
}
