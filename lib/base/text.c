/* Small string helpers. */
#include "lib/base/base.h"

/* What lasts until the program ends, whichever region is current. */
static struct region interned;
static struct index kept_texts, ordinals;

const char *vtextf(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    struct region *outer = region_enter(&interned);
    const char *kept = index_keep(&kept_texts, allocated(text));
    region_enter(outer);
    free(text);
    return kept;
}

const char *textf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = vtextf(format, arguments);
    va_end(arguments);
    return text;
}

size_t ordinal_in(const char *set, const char *text)
{
    struct region *outer = region_enter(&interned);
    size_t *count = (size_t *)index_slot(&ordinals, set);
    size_t *ordinal = (size_t *)index_slot(&ordinals, textf("%s\n=%s", set, text));

    region_enter(outer);
    if (!*ordinal)
        *ordinal = ++*count;
    return *ordinal;
}

void forget_interned_texts(void)
{
    region_empty(&interned);
    kept_texts = ordinals = (struct index){0};
}

void writer_open(struct writer *writer)
{
    writer->out = allocated(open_memstream(&writer->text, &writer->size));
}

const char *writer_close(struct writer *writer)
{
    fclose(writer->out);
    const char *text = textf("%s", (char *)allocated(writer->text));
    free(writer->text);
    return text;
}

void remark(const char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *addition = vtextf(format, arguments);
    va_end(arguments);
    *text = same_text(*text, "") ? addition : textf("%s; %s", *text, addition);
}

bool same_text(const char *a, const char *b)
{
    return strcmp(or_else(a, ""), or_else(b, "")) == 0;
}

const char *or_else(const char *text, const char *fallback)
{
    return text && text[0] ? text : fallback;
}

size_t control_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] < 0xa0)
        return 2;
    return bytes[0] < ' ' || bytes[0] == 0x7f ? 1 : 0;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool is_one_of(const char *text, const char *const *choices)
{
    while (*choices && strcmp(text, *choices) != 0)
        choices++;
    return *choices;
}

char *text_copy(const char *text)
{
    return duplicate(text, strlen(text));
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t n = strlen(text); n > 0 && isspace((unsigned char)text[n - 1]); n--)
        text[n - 1] = '\0';
    return text;
}

void text_append(char *buffer, size_t size, const char *separator, const char *format, ...)
{
    size_t used = strlen(buffer);
    if (used) {
        snprintf(buffer + used, size - used, "%s", separator);
        used = strlen(buffer);
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

static bool scan_in_base(const char **cursor, int base, uint64_t *value)
{
    char *end;
    if (!(base == 16 ? isxdigit((unsigned char)**cursor) : isdigit((unsigned char)**cursor)))
        return false;
    errno = 0;
    *value = strtoull(*cursor, &end, base);
    *cursor = end;
    return errno == 0;
}

bool scan_unsigned(const char **cursor, uint64_t *value)
{
    return scan_in_base(cursor, 10, value);
}

bool parse_unsigned(const char *text, uint64_t *value)
{
    bool hexadecimal = starts_with(text, "0x") || starts_with(text, "0X");
    text += hexadecimal ? 2 : 0;
    return scan_in_base(&text, hexadecimal ? 16 : 10, value) && !*text;
}

void suggest(struct suggestion *best, const char *typed, const char *candidate)
{
    enum { LONGEST = 63 };
    size_t row[LONGEST + 1], length = strnlen(candidate, LONGEST);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; typed[i] && i < LONGEST; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool is_same = tolower((unsigned char)typed[i]) == candidate[j - 1];
            size_t replace = is_same ? diagonal : diagonal + 1;
            size_t insert = LEAST(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = LEAST(replace, insert);
        }
    }
    if (!best->name || row[length] < best->distance)
        *best = (struct suggestion){candidate, row[length], strlen(typed)};
}

const char *suggestion_text(const struct suggestion *best)
{
    /* Two swapped letters are two edits. */
    bool is_close = best->name &&
                    best->distance <= MOST(best->typed_length / 3, best->typed_length > 3 ? 2 : 1);

    return is_close ? textf("; did you mean '%s'?", best->name) : ".";
}

const char *own_command(void)
{
    return same_text(program_invocation_name, "./vmm") ? "./vmm" : program_invocation_short_name;
}
