/* The output formats. */
#include "bench/report/formats.h"

#include "bench/result/save.h"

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

int format_find(const char *name, const struct format **format)
{
    struct suggestion nearest = {0};
    char all[128] = "";
    for (*format = formats; *format < formats + COUNT(formats); ++*format) {
        if (strcmp((*format)->name, name) == 0)
            return STATUS_OK;
        suggest(&nearest, name, (*format)->name);
        APPEND(all, ", ", "%s", (*format)->name);
    }
    return REFUSE("unknown format '%s'%s There are %s", name, suggestion_text(&nearest), all);
}

bool format_is_text(const struct format *format)
{
    return format->render == render_text;
}
