/* How numbers, figures and commands read, the same in every format for people. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "bench/report/document.h"
#include "lib/base/text.h"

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
        return intern("%.3g", value);
    return intern(with_sign ? "%+.*f" : "%.*f", with_sign ? LEAST(decimals, 1) : decimals, value);
}

const char *interval_text(struct interval figure, bool with_sign)
{
    double below = figure.value - figure.low, above = figure.high - figure.value;
    /* No more digits than the interval supports. */
    double scale = fmax(fmax(fabs(figure.value) / 10, above * 10), with_sign || figure.value > 1);
    const char *value = number_text(figure.value, scale, with_sign);
    if (!isfinite(below + above))
        return value;
    if (fabs(above - below) <= 0.1 * above + 1e-6 * scale)
        return intern("%s +-%s", value, number_text(fmax(above, below), scale, false));
    return intern("%s (%s..%s)", value, number_text(figure.low, scale, with_sign),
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
        return isfinite(value) ? intern("%.3g", value) : "";
    return intern(with_sign ? "%+.*f%s" : "%.*f%s", decimals, value, prefixes[step]);
}

static bool is_a_rate(const json_t *row, const struct column *column)
{
    static const char *const paths[] = {"old", "new", "change", NULL};
    if (same_text(column->path, "rate") || same_text(column->path, "detectable"))
        return get_field(row, "unit") && !text_is(row, "unit", "ns");
    return text_is(row, "metric", "rate") && get_field(row, "unit") &&
           is_one_of(column->path, paths);
}

static const char *rate_text(struct interval figure, const struct column *column)
{
    double reach = fmax(figure.high - figure.value, figure.value - figure.low);
    double scale = fmax(fabs(figure.value), reach);
    const char *value = with_prefix(figure.value, scale, column->is_change);
    if (column->kind != COLUMN_INTERVAL || isnan(reach))
        return value;
    return intern("%s +-%s", value, with_prefix(reach, scale, false));
}

/* The two parts of a cost get its decimals, so that they are seen to add up. */
static double scale_of_change(const json_t *row, const struct column *column, double number)
{
    struct interval cost = get_interval(row, "cost");
    bool is_part = same_text(column->path, "direct") || same_text(column->path, "induced");
    if (is_part && isfinite(cost.high))
        return fmax(fmax(fabs(cost.value) / 10, (cost.high - cost.value) * 10), 1);
    return fmax(fabs(number), 1);
}

const char *cell_text(const json_t *row, const struct column *column)
{
    const json_t *value = get_field(row, column->path);
    struct interval figure =
        json_is_object(value) ? as_interval(value) : lone_value(get_number(row, column->path));
    if (json_is_string(value))
        return as_text(value);
    if (json_is_boolean(value))
        return json_is_true(value) ? "yes" : "no";
    if (is_a_rate(row, column))
        return rate_text(figure, column);
    if (json_is_integer(value))
        return intern("%lld", json_integer_value(value));
    if (column->kind == COLUMN_INTERVAL && json_is_object(value))
        return interval_text(figure, column->is_change);
    double scale = column->is_change ? scale_of_change(row, column, figure.value) : figure.value;
    return number_text(figure.value, scale, column->is_change);
}

const char *verdict_reach(const json_t *row, const struct column *column)
{
    if (column->kind != COLUMN_VERDICT || !text_is(row, column->path, "indistinguishable"))
        return "";
    int stem = (int)(strlen(column->path) - strlen("verdict"));
    struct column reach = {intern("%.*sdetectable", stem, column->path), "", COLUMN_NUMBER, false};
    return cell_text(row, &reach);
}

size_t write_printable(FILE *out, const char *text)
{
    size_t control = control_length(text);
    fputc(control ? ' ' : *text, out);
    return MOST(control, 1);
}

bool column_is_numeric(const struct column *column)
{
    return column->kind >= COLUMN_NUMBER;
}

const char *row_excuse(const json_t *row)
{
    return get_field(row, "status") && !row_is_ok(row) ? get_text(row, "status") : NULL;
}

static const char *quoted_word(const char *word)
{
    SCOPED_MEMORY char *text = NULL;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));

    fputs(*word ? "" : "''", out);
    while (*word) {
        unsigned char c = command_byte(&word);
        bool plain = isalnum(c) || strchr("-_=+,./:@%", c);
        fprintf(out, plain ? "%c" : isprint(c) ? "\\%c" : "$'\\x%02x'", c);
    }
    fclose(out);
    return intern("%s", text);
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
        PUSH(*words, intern("%.*s", (int)(comma - word), word));
        word = intern("%.*s%s", head, word, comma + 1);
    }
    PUSH(*words, word);
}

void write_command(FILE *out, const struct texts *words, size_t width)
{
    enum { MARGINS = 4 }; /* the indent, and the backslash with its space */
    SCOPED struct texts quoted = {0};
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
    for (; *text; text++) {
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
