/* The output formats. */
#include "bench/report/formats.h"

#include "bench/report/document.h"
#include "bench/result/save.h"

struct format {
    const char *name;
    void (*render)(const struct document *document, FILE *out);
    bool (*render_if_any)(const struct result *result, FILE *out); /* with neither: the record */
};

static const struct format formats[] = {
    {"text", render_text, NULL},
    {"json", NULL, NULL},
    {"csv", render_csv, NULL},
    {"markdown", render_markdown, NULL},
    {"html", render_html, NULL},
    {"tap", NULL, render_tap},
    {"prometheus", NULL, render_prometheus},
    {"benchmark-action", NULL, render_benchmark_action},
    {"bencher", NULL, render_bencher},
};

int format_find(const char *name, const struct format **format, struct error *error)
{
    struct suggestion nearest = {0};
    char all[128] = "";
    for (*format = formats; *format < formats + COUNT(formats); ++*format) {
        if (strcmp((*format)->name, name) == 0)
            return STATUS_OK;
        suggest(&nearest, name, (*format)->name);
        APPEND(all, ", ", "%s", (*format)->name);
    }
    return FAIL(error, STATUS_USAGE, "unknown format '%s'%s There are %s", name,
                suggestion_text(&nearest), all);
}

int format_write(const struct format *format, const struct result *result, bool verbose, FILE *out,
                 struct error *error)
{
    struct document document;

    if (format->render_if_any && !format->render_if_any(result, out))
        return FAIL(
            error, STATUS_USAGE,
            "this result of kind '%s' has nothing for the format %s; choose text, json or csv",
            result->kind->name, format->name);
    if (format->render) {
        document_build(&document, result, verbose);
        format->render(&document, out);
        document_free(&document);
    } else if (!format->render_if_any) {
        result_write(result, out);
    }
    return STATUS_OK;
}

bool format_is_text(const struct format *format)
{
    return format->render == render_text;
}
