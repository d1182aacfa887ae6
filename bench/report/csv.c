/* RFC 4180 CSV: one line a row, under columns that depend only on the kind of result. */
#include <string.h>

#include "bench/report/document.h"

/* A line must carry its caveats with it, since it will be sorted away from the others. */
static const struct column context[] = {
    {"host.backend", NULL, COLUMN_TEXT, false},
    {"functional_only", NULL, COLUMN_TEXT, false},
    {"warnings", NULL, COLUMN_TEXT, false},
};

static void write_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        text += write_printable(out, text) - 1;
    }
}

static void write_texts(FILE *out, const json_t *value)
{
    const char *first = as_text(json_is_array(value) ? json_array_get(value, 0) : value);
    first += strspn(first, " \t\r\n");
    fputc('"', out);
    /* A spreadsheet would run these as a formula. */
    if (first[0] && strchr("=+-@", first[0]))
        fputc('\'', out);
    write_escaped(out, as_text(value));
    FOR_EACH(item, value) {
        fputs(item_index ? " " : "", out);
        write_escaped(out, as_text(item));
    }
    fputc('"', out);
}

static void write_value(FILE *out, const json_t *value)
{
    if (json_is_integer(value))
        fprintf(out, "%lld", json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.10g", json_real_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", out);
    else if (json_string_length(value) || json_array_size(value))
        write_texts(out, value);
}

/* A NULL row is the header. */
static void write_cell(FILE *out, const json_t *row, const struct column *column)
{
    static const char *const parts[][2] = {{"value", ""}, {"low", "_low"}, {"high", "_high"}};
    bool figure = column->kind >= COLUMN_VALUE;
    size_t count = figure ? COUNT(parts) : 1;
    const json_t *value = get_field(row, column->path);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "," : "", out);
        if (row) {
            write_value(out, figure ? get_field(value, parts[i][0]) : value);
            continue;
        }
        for (const char *c = column->path; *c; c++)
            fputc(*c == '.' ? '_' : *c, out);
        fputs(parts[i][1], out);
    }
}

static void write_context(FILE *out, const struct document *document, const json_t *row)
{
    for (size_t i = 0; i < COUNT(context); i++) {
        fputc(',', out);
        write_cell(out, row ? document->record : NULL, &context[i]);
    }
}

static void write_line(FILE *out, const struct document *document, const json_t *row)
{
    bool has_context = false;
    for (const struct column *column = document->data_columns; column->path; column++) {
        if (column->kind == COLUMN_CONTEXT) {
            write_context(out, document, row);
            has_context = true;
            continue;
        }
        fputs(column == document->data_columns ? "" : ",", out);
        write_cell(out, row, column);
    }
    if (!has_context)
        write_context(out, document, row);
    fputs("\r\n", out);
}

void render_csv(const struct document *document, FILE *out)
{
    write_line(out, document, NULL);
    FOR_EACH(row, record_rows(document->record)) {
        write_line(out, document, row);
    }
}
