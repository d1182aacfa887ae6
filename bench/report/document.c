/* Builds a document: its tables, and the text of their numbers, the same in every format. */
#include "bench/report/document.h"

#include "bench/report/formats.h"
#include "bench/report/view.h"
#include "bench/result/save.h"

REGISTRY(struct view, views, views_start, views_end);

/* True while a page is written. Numbers then get commas and a real plus-minus sign. */
static bool is_typeset;
#define PLUS_MINUS (is_typeset ? "\u00b1" : "+-")

const struct view *view_of(const struct result *result)
{
    const struct view *found = NULL;

    for (const struct view *const *view = views_start; view < views_end; view++)
        if ((*view)->kind == result->kind || (!found && (*view)->kind == &measure_kind))
            found = *view;
    return found;
}

struct table *add_table(struct document *document, const char *title)
{
    struct table *table = duplicate(&(struct table){.title = title}, sizeof(*table));

    PUSH(document->tables, table);
    return table;
}

struct table *add_detail(struct document *document, const char *title)
{
    struct table *table = add_table(document, title);

    table->is_detail = true;
    return table;
}

bool is_shown(const struct document *document, const struct table *table)
{
    return (document->verbose || !table->is_detail) && (table->lines.count || table->footer);
}

struct line *add_line(struct table *table, const char *heading, const char *name)
{
    struct line *line = duplicate(&(struct line){.table = table, .bar = NO_FIGURE}, sizeof(*line));

    PUSH(table->lines, line);
    set_text(line, heading, name);
    return line;
}

void set_cell(struct line *line, const char *heading, enum column_kind kind, const char *text)
{
    struct table *table = line->table;
    size_t c = 0;

    while (c < table->columns.count && !same_text(table->columns.items[c].heading, heading))
        c++;
    if (c == MAX_COLUMNS)
        return;
    if (c == table->columns.count)
        PUSH(table->columns, ((struct column){heading, kind}));
    while (line->cells.count <= c)
        PUSH(line->cells, "");
    line->cells.items[c] = or_else(text, "");
}

const char *cell_of(const struct line *line, size_t column)
{
    return column < line->cells.count ? line->cells.items[column] : "";
}

void annotate(struct line *line, const char *text)
{
    if (text && text[0])
        remark(&line->annotation, "%s", text);
}

static void drop_empty_columns(struct table *table)
{
    size_t kept = LEAST(table->columns.count, 1);

    for (size_t c = 1; c < table->columns.count; c++) {
        bool is_filled = false;
        EACH(line, table->lines) {
            is_filled |= cell_of(line, c)[0] != '\0';
            if (kept < line->cells.count)
                line->cells.items[kept] = cell_of(line, c);
        }
        if (is_filled)
            table->columns.items[kept++] = table->columns.items[c];
    }
    table->columns.count = kept;
}

void note_key(struct document *document, const struct row_key *key, const char *text)
{
    bool is_of_subject = !key->mitigation || same_text(key->mitigation, "none");

    if (text)
        groups_add(&document->remarks, text,
                   (void *)(is_of_subject ? key_subject(key) : key->mitigation));
}

void note_row(struct document *document, const struct row *row)
{
    const struct row_key *key = &row->key;

    note_key(document, key, row->reason);
    if (row->status > ROW_OK)
        return;
    if (row->code.instructions > 0 && !document->listing)
        note_key(document, key,
                 textf("%.0f bytes, %.0f instructions", row->code.size, row->code.instructions));
    if (row->variant.route && row->control)
        note_key(document, key,
                 textf("by the %s route, against %s", row->variant.route, row->control));
    if (row->variant.unverified)
        note_key(document, key,
                 row->effect_check.effect == EFFECT_INCONCLUSIVE
                     ? "UNVERIFIED: the effect check cannot discriminate here"
                     : "UNVERIFIED: no effect was shown");
    if (row->test.verdict == VERDICT_FASTER && row->figures[DIRECT].low > 0)
        note_key(document, key,
                 "takes time itself, but leaves the predictors in a state that happens to suit "
                 "this exit path; do not expect the gain elsewhere");
    note_key(document, key, row->note);
}

const char *names_in_brief(const struct texts *names)
{
    enum { NAMED = 3 };

    if (names->count <= LONG_TABLE)
        return texts_join(names, ", ");
    return textf("%s and %zu others", texts_join(&(struct texts){names->items, NAMED}, ", "),
                 names->count - NAMED);
}

static void note_remarks(struct document *document)
{
    EACH(text, document->remarks) {
        SCOPED(texts) names = {0};
        SCOPED(index) seen = {0};
        EACH_OF(const char, name, text) {
            if (name[0] && !index_repeats(&seen, name))
                PUSH(names, name);
        }
        ADD_NOTE(document, "%s%s%s.", names_in_brief(&names), names.count ? ": " : "", text->name);
    }
}

const char *not_modelled(const struct row *row)
{
    return row->not_modelled.count ? textf("Not modelled: %s", texts_join(&row->not_modelled, "; "))
                                   : NULL;
}

static void write_document(const struct format *format, const struct result *result, bool verbose,
                           FILE *out)
{
    const struct view *view = view_of(result);

    is_typeset = same_text(format->name, "html");
    struct document document = {result, verbose, is_typeset, view->title, .csv = view->csv};
    add_host_facts(&document);
    view->build(&document, result);
    note_remarks(&document);
    EACH(table, document.tables) {
        drop_empty_columns(table);
    }
    format->render(&document, out);
    is_typeset = false;
}

int format_write(const struct format *format, const struct result *result, bool verbose, FILE *out)
{
    if (format->render_if_any && !format->render_if_any(result, out))
        return REFUSE(
            "this result of kind '%s' has nothing for the format %s; choose text, json or csv",
            result->kind->name, format->name);
    if (format->render)
        write_document(format, result, verbose, out);
    else if (!format->render_if_any)
        result_write(result, out);
    return STATUS_OK;
}

const char *with_separators(const char *number)
{
    int first = (int)strspn(number, "+-");

    for (int at = first + (int)strspn(number + first, "0123456789") - 3; is_typeset && at > first;
         at -= 3)
        number = textf("%.*s,%s", at, number, number + at);
    return number;
}

const char *count_text(double value)
{
    return or_else(number_text(value, 0, false), "?");
}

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
    return with_separators(textf(with_sign ? "%+.*f" : "%.*f", decimals, value));
}

const char *interval_text(struct interval figure, bool with_sign)
{
    double below = figure.value - figure.low, above = figure.high - figure.value;
    /* No more digits than the interval supports. */
    double scale = fmax(fmax(fabs(figure.value) / 10, above * 10),
                        with_sign || figure.value > 1 || figure.low <= 0 ? 1 : 0);
    /* An interval that has a width must not read as +-0. */
    if (above > 0 && above < 0.5 && !with_sign)
        scale = fmin(scale, fmax(above * 10, 0.01));
    const char *value = number_text(figure.value, scale, with_sign);
    if (!isfinite(below + above))
        return value;
    if (fabs(above - below) <= 0.1 * above + 1e-6 * scale)
        return textf("%s %s%s", value, PLUS_MINUS, number_text(fmax(above, below), scale, false));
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

    return isnan(reach) ? value
                        : textf("%s %s%s", value, PLUS_MINUS, with_prefix(reach, scale, false));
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

const char *cores_in_words(double cores)
{
    if (cores >= 0.5)
        return textf("%.*f cores", cores < 1 ? 2 : cores < 10 ? 1 : 0, cores);
    if (isnan(cores))
        return "an unknown share of a core";
    if (cores <= 0)
        return "0% of one core";
    /* Two digits, however small it is, so that no bound reads as 0. */
    if (cores < 0.001)
        return textf("%.*f%% of one core", 1 - (int)floor(log10(100 * cores)), 100 * cores);
    return textf("%.*f%% of one core", cores < 0.0995 ? 1 : 0, 100 * cores);
}
