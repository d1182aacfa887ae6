/* RFC 4180 CSV: one line a row, under columns that depend only on the kind of result. */
#include "bench/report/document.h"
#include "bench/result/convert.h"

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
    FOR_EACH_AT(item_index, item, value) {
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
static void write_cell(FILE *out, const json_t *row, const char *path)
{
    if (row) {
        write_value(out, get_field(row, path));
        return;
    }
    size_t length = strlen(path) - (ends_with(path, ".value") ? strlen(".value") : 0);
    for (size_t i = 0; i < length; i++)
        fputc(path[i] == '.' ? '_' : path[i], out);
}

static struct texts paths_of(const char *fields)
{
    SCOPED_POINTER(char) copy = duplicate(fields, strlen(fields));
    struct texts paths = {0};

    for (char *rest = copy; rest;) {
        const char *field = strsep(&rest, " ");
        int stem = (int)strcspn(field, "+");
        PUSH(paths, textf("%.*s%s", stem, field, field[stem] ? ".value" : ""));
        if (!field[stem])
            continue;
        PUSH(paths, textf("%.*s.low", stem, field));
        PUSH(paths, textf("%.*s.high", stem, field));
    }
    return paths;
}

/* A NULL row is the header. */
static void write_line(FILE *out, const struct texts *paths, const json_t *row,
                       const json_t *record)
{
    EACH_AT(path_at, path, *paths) {
        fputs(path_at ? "," : "", out);
        if (path[0] == '/')
            write_cell(out, record, path + 1);
        else
            write_cell(out, row, path);
    }
    fputs("\r\n", out);
}

void render_csv(const struct document *document, FILE *out)
{
    json_auto_t *record = result_known_fields(document->result);
    bool has_context = strstr(document->csv, CSV_CONTEXT) != NULL;
    SCOPED(texts) paths = paths_of(textf("%s%s", document->csv, has_context ? "" : CSV_CONTEXT));

    write_line(out, &paths, NULL, NULL);
    FOR_EACH(row, record_rows(record)) {
        write_line(out, &paths, row, record);
    }
}
