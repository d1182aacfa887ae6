/* The output formats. */
#include "bench/report/formats.h"

#include <string.h>

#include "bench/report/document.h"
#include "bench/result/convert.h"
#include "bench/result/save.h"

struct format {
    const char *name;
    void (*render)(const struct document *document, FILE *out); /* NULL: the record itself */
};

static const struct format formats[] = {
    {"text", render_text},         {"json", NULL},        {"csv", render_csv},
    {"markdown", render_markdown}, {"html", render_html},
};

int format_find(const char *name, const struct format **format, struct error *error)
{
    struct suggestion nearest = {0};
    char all[64] = "";
    for (*format = formats; *format < formats + COUNT(formats); ++*format) {
        if (strcmp((*format)->name, name) == 0)
            return STATUS_OK;
        suggest(&nearest, name, (*format)->name);
        APPEND(all, ", ", "%s", (*format)->name);
    }
    return FAIL(error, STATUS_USAGE, "unknown format '%s'; did you mean '%s'? There are %s", name,
                nearest.name, all);
}

void format_write(const struct format *format, const struct result *result, FILE *out)
{
    struct document document;
    if (!format->render) {
        result_write(result, out);
        return;
    }
    json_t *record = result_to_json(result);
    /* An older record lacks it, and the reader has worked it out. */
    FOR_EACH(row, record_rows(record)) {
        if (row_index < result->rows.count && result->rows.items[row_index]->key.reach)
            SET_TEXT(row, "reach", "%s", reach_names[result->rows.items[row_index]->key.reach]);
    }
    document_build(&document, record);
    format->render(&document, out);
    document_free(&document);
    json_decref(record);
}

bool format_is_text(const struct format *format)
{
    return format->render == render_text;
}
