/* The output formats. */
#pragma once

#include "bench/report/document.h"

struct format {
    const char *name;
    void (*render)(const struct document *document, FILE *out);
    bool (*render_if_any)(const struct result *result, FILE *out); /* with neither: the record */
};

int format_find(const char *name, const struct format **format);
bool format_is_text(const struct format *format);
/* document.c */
int format_write(const struct format *format, const struct result *result, bool verbose, FILE *out);
