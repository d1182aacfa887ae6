/* The output formats. */
#include "bench/report/formats.h"

#include <string.h>

#include "bench/report/document.h"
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
    document_build(&document, result);
    format->render(&document, out);
    document_free(&document);
}

bool format_is_text(const struct format *format)
{
    return format->render == render_text;
}
