/* Shared by the page and its charts. */
#pragma once

#include "bench/report/view.h"

struct range {
    double low, high;
};

/* Each draws nothing if the table has nothing for it. */
void chart_bars(FILE *out, const struct document *document, const struct table *table);
void chart_launches(FILE *out, const struct table *table);
void chart_recovery(FILE *out, const struct table *table);
void chart_sweep(FILE *out, const struct table *table);
void chart_distributions(FILE *out, const struct table *table);

/* axes.c */
void range_widen(struct range *range, double value);
/* From 0 to 100. */
double range_place(struct range range, double value);
/* A row of round numbers along the range, as wide as the chart above it. */
void draw_ticks(FILE *out, struct range range);

/* A plot of one quantity against another. Marks go between plot_open() and plot_close(). */
struct plot {
    struct range x, y;
    const char *x_label, *y_label;
};

void plot_open(FILE *out, const struct plot *plot, const char *title);
double plot_x(const struct plot *plot, double value);
double plot_y(const struct plot *plot, double value);
void plot_close(FILE *out);
