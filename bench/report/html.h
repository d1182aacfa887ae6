/* Shared by the page and its charts. */
#pragma once

#include "bench/report/document.h"

/* Writes before, then text with everything that could be markup escaped, then after. */
void html_text(FILE *out, const char *before, const char *text, const char *after);

/* Each draws nothing if the table has nothing for it. */
void chart_costs(FILE *out, const struct table *table);
void chart_sweep(FILE *out, const struct table *table);
void chart_distributions(FILE *out, const struct table *table);
