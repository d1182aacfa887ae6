/* RFC 4180 CSV: one line a row, under columns that depend only on the kind of result. */
#include "bench/report/document.h"
#include "bench/result/convert.h"

static void write_texts(FILE *out, const json_t *value)
{
    const char *first = as_text(json_is_array(value) ? json_array_get(value, 0) : value);
    first += strspn(first, " \t\r\n");
    /* A spreadsheet would run these as a formula. */
    bool is_formula = first[0] && strchr("=+-@", first[0]);
    write_escaped(out, is_formula ? "\"'" : "\"", as_text(value), "\"", '"');
    FOR_EACH_AT(item_index, item, value) {
        write_escaped(out, item_index ? " " : "", as_text(item), "\"", '"');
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

static void write_heading(FILE *out, const char *path)
{
    size_t length = strlen(path) - (ends_with(path, ".value") ? strlen(".value") : 0);
    for (size_t i = 0; i < length; i++)
        fputc(path[i] == '.' ? '_' : path[i], out);
}

static struct texts paths_of(const char *fields)
{
    SCOPED_POINTER(char) copy = text_copy(fields);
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

void render_csv(const struct document *document, FILE *out)
{
    json_auto_t *record = result_known_fields(document->result);
    bool has_context = strstr(document->csv, CSV_CONTEXT) != NULL;
    SCOPED(texts) paths = paths_of(textf("%s%s", document->csv, has_context ? "" : CSV_CONTEXT));

    EACH_AT(path_at, path, paths) {
        write_heading(out, path[0] == '/' ? path + 1 : path);
        fputs(path_at + 1 < paths.count ? "," : "\r\n", out);
    }
    FOR_EACH(row, record_rows(record)) {
        EACH_AT(path_at, path, paths) {
            write_value(out, path[0] == '/' ? get_field(record, path + 1) : get_field(row, path));
            fputs(path_at + 1 < paths.count ? "," : "\r\n", out);
        }
    }
}
