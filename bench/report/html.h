/* Shared by the page and its charts. Places are percentages, so text keeps its size on a phone. */
#pragma once

#include "bench/report/view.h"

/* Each can be seen on white and on black. */
#define BLUE "#3b82d6"
#define ORANGE "#e08a1e"
#define GREY "#8b949e"

struct range {
    double low, high;
};

/* bars.c and charts.c. Each draws nothing if the table has nothing for it. */
void chart_bars(FILE *out, const struct document *document, const struct table *table);
void chart_launches(FILE *out, const struct table *table);
void chart_recovery(FILE *out, const struct table *table);
void chart_sweep(FILE *out, const struct table *table);
void chart_distributions(FILE *out, const struct table *table);

/* axes.c */
void range_widen(struct range *range, double value);
/* Widens it to a figure and its bounds. */
void range_cover(struct range *range, struct interval figure);
/* From 0 to 100. */
double range_place(struct range range, double value);
/* An axis of round numbers, y pixels from the top. They are at least least_step apart. */
void draw_ticks(FILE *out, struct range range, double least_step, int y);
/* The colour of a verdict or of a host's state. */
const char *colour_of(const char *word);
/* A square of the colour, for a key. */
#define SWATCH(colour) " <i style=\"background:" colour "\"></i>"

/* A quantity against a count. Marks go between plot_open() and plot_close(). */
struct plot {
    FILE *out;
    struct range x, y;
    const char *x_label, *y_label;
};

void plot_open(const struct plot *plot, const char *title);
/* name is shown under the pointer, and may be NULL. */
void plot_dot(const struct plot *plot, double x, double y, const char *colour, int radius,
              const char *name);
void plot_line(const struct plot *plot, double x1, double y1, double x2, double y2);
void plot_close(const struct plot *plot);
