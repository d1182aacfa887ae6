/* How numbers, figures and commands read, the same in every format for people. */
#include "bench/report/document.h"
#include "bench/result/json.h"

const char *count_text(double value)
{
    return or_else(number_text(value, 0, false), "?");
}

/* scale is the size of the figure that this number belongs to, which sets the decimals. */
const char *number_text(double value, double scale, bool with_sign)
{
    scale = fabs(scale);
    int decimals = scale >= 100 || scale == 0 ? 0
                   : scale >= 1               ? 1
                   : scale >= 0.1             ? 2
                   : scale >= 0.01            ? 3
                                              : 5;
    if (!isfinite(value))
        return "";
    if (fabs(value) >= 1e15)
        return textf("%.3g", value);
    decimals = with_sign ? LEAST(decimals, 1) : decimals;
    /* What rounds to nothing has no minus sign. */
    if (fabs(value) < 0.5 * pow(10, -decimals))
        value = 0;
    return textf(with_sign ? "%+.*f" : "%.*f", decimals, value);
}

const char *interval_text(struct interval figure, bool with_sign)
{
    double below = figure.value - figure.low, above = figure.high - figure.value;
    /* No more digits than the interval supports. */
    double scale = fmax(fmax(fabs(figure.value) / 10, above * 10),
                        with_sign || figure.value > 1 || figure.low <= 0 ? 1 : 0);
    const char *value = number_text(figure.value, scale, with_sign);
    if (!isfinite(below + above))
        return value;
    if (fabs(above - below) <= 0.1 * above + 1e-6 * scale)
        return textf("%s +-%s", value, number_text(fmax(above, below), scale, false));
    return textf("%s (%s..%s)", value, number_text(figure.low, scale, with_sign),
                 number_text(figure.high, scale, with_sign));
}

const char *with_prefix(double value, double scale, bool with_sign)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t step = 0;
    for (scale = fabs(scale); scale >= 1000 && step + 1 < COUNT(prefixes); step++) {
        scale /= 1000;
        value /= 1000;
    }
    int decimals = scale >= 100 ? 0 : 1;
    if (scale < 10)
        decimals = 2;
    if (!isfinite(value) || fabs(value) >= 1e6)
        return isfinite(value) ? textf("%.3g", value) : "";
    return textf(with_sign ? "%+.*f%s" : "%.*f%s", decimals, value, prefixes[step]);
}

const char *rate_text(struct interval figure, bool with_sign)
{
    double reach = fmax(figure.high - figure.value, figure.value - figure.low);
    double scale = fmax(fabs(figure.value), reach);
    const char *value = with_prefix(figure.value, scale, with_sign);

    return isnan(reach) ? value : textf("%s +-%s", value, with_prefix(reach, scale, false));
}

const char *value_text(double value)
{
    return number_text(value, fmax(fabs(value), 1), false);
}

const char *percent_text(double percent)
{
    return isfinite(percent)
               ? textf("%s%%", number_text(percent, fmax(10 * fabs(percent), 1), false))
               : "";
}

const char *verdict_text(enum verdict verdict)
{
    static const char *const words[] = {[VERDICT_NONE] = "",
                                        [VERDICT_TOO_FEW] = "too few runs",
                                        [VERDICT_INDISTINGUISHABLE] = "no change",
                                        [VERDICT_SLOWER] = "slower",
                                        [VERDICT_FASTER] = "faster"};

    return words[verdict];
}

size_t write_printable(FILE *out, const char *text)
{
    size_t control = control_length(text);
    fputc(control ? ' ' : *text, out);
    return MOST(control, 1);
}

static const char *quoted_word(const char *word)
{
    SCOPED_POINTER(char) text = NULL;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));

    fputs(*word ? "" : "''", out);
    while (*word) {
        unsigned char c = command_byte(&word);
        bool plain = isalnum(c) || strchr("-_=+,./:@%", c);
        fprintf(out, plain ? "%c" : isprint(c) ? "\\%c" : "$'\\x%02x'", c);
    }
    fclose(out);
    return textf("%s", text);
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

void write_command(FILE *out, const struct texts *words, size_t width)
{
    enum { MARGINS = 4 }; /* the indent, and the backslash with its space */
    SCOPED(texts) quoted = {0};
    size_t column = 0;

    EACH(word, *words) {
        add_words(&quoted, quoted_word(word), width - MARGINS);
    }
    EACH(word, quoted) {
        bool fits = column + strlen(word) + MARGINS <= width;
        if (column)
            fputs(fits ? " " : " \\\n  ", out);
        column = (fits || !column ? column + 1 : 2) + strlen(word);
        fputs(word, out);
    }
    fputc('\n', out);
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

const char *cores_in_words(double cores)
{
    if (cores >= 0.5)
        return textf("%.*f cores", cores < 1 ? 2 : cores < 10 ? 1 : 0, cores);
    if (cores < 0.001)
        return "less than 0.1% of one core";
    return textf("%.*f%% of one core", cores < 0.0995 ? 1 : 0, 100 * cores);
}
