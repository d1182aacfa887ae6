/* Writes text so that no format takes it for markup. */
#include "bench/report/document.h"
#include "bench/result/json.h"

size_t write_printable(FILE *out, const char *text)
{
    size_t control = control_length(text);
    fputc(control ? ' ' : *text, out);
    return MOST(control, 1);
}

void write_escaped(FILE *out, const char *before, const char *text, const char *special, char mark)
{
    fputs(before, out);
    while (*text) {
        if (strchr(special, *text))
            fputc(mark, out);
        text += write_printable(out, text);
    }
}

static const char *quoted_word(const char *word)
{
    struct writer quoted;

    writer_open(&quoted);
    fputs(*word ? "" : "''", quoted.out);
    while (*word) {
        unsigned char c = command_byte(&word);
        bool plain = isalnum(c) || strchr("-_=+,./:@%", c);
        fprintf(quoted.out, plain ? "%c" : isprint(c) ? "\\%c" : "$'\\x%02x'", c);
    }
    return writer_close(&quoted);
}

/* A break within a word would not survive being indented, so a long list repeats its option. */
static void add_words(struct texts *words, const char *word, size_t room)
{
    int head = (int)strcspn(word, "=") + 1;

    while (strlen(word) > room &&
           (starts_with(word, "--mitigation=") || starts_with(word, "--exit="))) {
        const char *comma = memrchr(word, ',', room + 1);
        comma = comma ? comma : strchr(word, ',');
        if (!comma)
            break;
        PUSH(*words, textf("%.*s", (int)(comma - word), word));
        word = textf("%.*s%s", head, word, comma + 1);
    }
    PUSH(*words, word);
}

const char *command_text(const struct texts *words, size_t width)
{
    enum { MARGINS = 4 }; /* the indent, and the backslash with its space */
    SCOPED(texts) quoted = {0}, parts = {0};
    size_t column = 0;

    EACH(word, *words) {
        add_words(&quoted, quoted_word(word), width - MARGINS);
    }
    EACH(word, quoted) {
        bool fits = column + strlen(word) + MARGINS <= width;
        if (column)
            PUSH(parts, fits ? " " : " \\\n  ");
        column = (fits || !column ? column + 1 : 2) + strlen(word);
        PUSH(parts, word);
    }
    return textf("%s\n", texts_join(&parts, ""));
}

void html_text(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    for (text = valid_text(text); *text; text++) {
        if (*text == '<' || *text == '>')
            fputs(*text == '<' ? "&lt;" : "&gt;", out);
        else if (*text == '\n')
            fputc('\n', out);
        else if (strchr("&\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            text += write_printable(out, text) - 1;
    }
    fputs(after, out);
}
