/* The output formats. */
#pragma once

#include "bench/result/result.h"

struct format;

int format_find(const char *name, const struct format **format, struct error *error);
int format_write(const struct format *format, const struct result *result, bool verbose, FILE *out,
                 struct error *error);
bool format_is_text(const struct format *format);
