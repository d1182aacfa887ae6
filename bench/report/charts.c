/* The HTML report's charts. Labels are HTML where they can be, so that they wrap on a phone. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/report/html.h"
#include "host-vmm/base/list.h"
static void draw_bar(FILE *out, const char *class, struct range range, double from, double to)
{
    double a = range_place(range, from), b = range_place(range, to);
    fprintf(out, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"2\" height=\"16\"/>", class,
            fmin(a, b), fabs(b - a));
}

static void draw_line(FILE *out, const char *class, double x1, double x2, int y1, int y2)
{
    fprintf(out, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>", class, x1,
            x2, y1, y2);
}

static void draw_cost(FILE *out, const json_t *row, const char *path, struct range range)
{
    char buffer[CELL_SIZE];
    struct interval cost = get_interval(row, path);
    double direct = get_number(row, "direct.value"), low = range_place(range, cost.low),
           high = range_place(range, cost.high);
    html_text(out, "<span>", get_text(row, get_field(row, "name") ? "name" : "mitigation"),
              "</span><svg aria-hidden=\"true\">");
    if (isfinite(direct)) {
        /* Where a round trip hides some of the direct time, the bar still ends at the cost. */
        double split = fmin(fmax(direct, fmin(cost.value, 0)), fmax(cost.value, 0));
        draw_bar(out, "direct", range, 0, split);
        draw_bar(out, "induced", range, split, cost.value);
    } else {
        draw_bar(out, "whole", range, 0, cost.value);
    }
    draw_line(out, "axis", range_place(range, 0), range_place(range, 0), -2, 22);
    if (isfinite(cost.high)) {
        draw_line(out, "interval", low, high, 10, 10);
        draw_line(out, "interval", low, low, 5, 15);
        draw_line(out, "interval", high, high, 5, 15);
    }
    html_text(out, "</svg><span class=\"number\">",
              cell_text(row, &(struct column){path, "", COLUMN_INTERVAL, true}, buffer),
              "</span>\n");
}

static void widen_to_figures(struct range *range, const json_t *rows, const char *path)
{
    FOR_EACH(row, rows) {
        struct interval figure = get_interval(row, path);
        range_widen(range, figure.value);
        range_widen(range, figure.low);
        range_widen(range, figure.high);
    }
}

void chart_bars(FILE *out, const struct document *document, const struct table *table)
{
    const struct chart *chart = table->chart;
    struct range range = {0, 0};
    bool has_parts = false;
    widen_to_figures(&range, table->rows, chart->path);
    if (range.high == range.low)
        return;
    for (size_t i = 0; i < document->table_count && document->one_scale; i++)
        if (document->tables[i].chart == chart)
            widen_to_figures(&range, document->tables[i].rows, chart->path);
    FOR_EACH(row, table->rows) {
        has_parts |= get_field(row, "direct") != NULL;
    }
    fprintf(out, "<div class=\"key\">%s, with its 95%% interval%s</div>\n<div class=\"bars\">\n",
            chart->caption,
            has_parts ? ":<i class=\"direct\"></i>direct<i class=\"induced\"></i>induced" : "");
    FOR_EACH(row, table->rows) {
        if (isfinite(get_interval(row, chart->path).value))
            draw_cost(out, row, chart->path, range);
    }
    fputs("<span></span>", out);
    draw_ticks(out, range);
    fputs("<span></span></div>\n", out);
}

static void draw_launches(FILE *out, const struct plot *plot, const json_t *costs,
                          const char *class)
{
    FOR_EACH(cost, costs) {
        if (json_is_number(cost))
            fprintf(out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"2\"/>", class,
                    plot_x(plot, (double)cost_index + 1), plot_y(plot, json_number_value(cost)));
    }
}

/* Wide enough for nine launches in ten. The rest are drawn at the edge. */
static void widen_to_launches(struct range *range, const json_t *costs)
{
    struct series values = {0};
    FOR_EACH(cost, costs) {
        if (json_is_number(cost))
            PUSH(values, json_number_value(cost));
    }
    sort_values(values.items, values.count);
    range_widen(range, quantile(values.items, values.count, 0.05));
    range_widen(range, quantile(values.items, values.count, 0.95));
    free(values.items);
}

void chart_launches(FILE *out, const struct table *table)
{
    bool any = false;
    FOR_EACH(row, table->rows) {
        const json_t *own = get_field(row, "launches.cost");
        const json_t *shared = get_field(row, "states.shared.launches.cost");
        struct plot plot = {
            {1, (double)json_array_size(own)}, {0, 0}, "launch, in order of time", "cycles"};
        if (!get_field(row, "state") || text_is(row, "mitigation", "none") || !own)
            continue;
        if (!any)
            fputs("<h3>Cost against time</h3>\n<div class=\"key\">The core:<i "
                  "class=\"direct\"></i>alone<i "
                  "class=\"induced\"></i>shared<i class=\"whole\"></i>all rounds</div>\n<div "
                  "class=\"shapes\">\n",
                  out);
        any = true;
        widen_to_launches(&plot.y, own);
        widen_to_launches(&plot.y, shared);
        html_text(out, "<figure><figcaption>", get_text(row, "mitigation"), "</figcaption>");
        plot_open(out, &plot, "Each launch's cost");
        draw_launches(out, &plot, shared, "induced");
        draw_launches(out, &plot, own, text_is(row, "state", "alone") ? "direct" : "whole");
        plot_close(out);
        fputs("</figure>\n", out);
    }
    fputs(any ? "</div>\n" : "", out);
}

static bool loop_counts(const json_t *row, uint64_t counts[2])
{
    const char *cursor = get_text(row, "mitigation");
    if (!starts_with(cursor, "bhb:") || !get_field(row, "cost.value"))
        return false;
    cursor += strlen("bhb:");
    if (!scan_unsigned(&cursor, &counts[0]) || *cursor != 'x')
        return false;
    cursor++;
    return scan_unsigned(&cursor, &counts[1]);
}

void chart_sweep(FILE *out, const struct table *table)
{
    struct range axes[3] = {{INFINITY, 0}, {INFINITY, 0}, {0, 0}}, costs = {0, 0};
    static const char *const labels[] = {"outer count", "inner count", "outer count x inner count"};
    uint64_t counts[2];
    size_t points = 0;
    FOR_EACH(row, table->rows) {
        if (!loop_counts(row, counts))
            continue;
        points++;
        range_widen(&axes[0], (double)counts[0]);
        range_widen(&axes[1], (double)counts[1]);
        range_widen(&axes[2], (double)counts[0] * (double)counts[1]);
        range_widen(&costs, get_number(row, "cost.low"));
        range_widen(&costs, get_number(row, "cost.high"));
    }
    if (points < 3)
        return;
    size_t axis = axes[0].low == axes[0].high ? 1 : 2;
    if (axes[1].low == axes[1].high)
        axis = 0;
    struct plot plot = {axes[axis], costs, labels[axis], "cycles"};
    fputs("<h3>Cost against loop count</h3>\n", out);
    plot_open(out, &plot, "Cost against loop count");
    FOR_EACH(row, table->rows) {
        if (!loop_counts(row, counts))
            continue;
        struct interval cost = get_interval(row, "cost");
        const double along[] = {(double)counts[0], (double)counts[1],
                                (double)counts[0] * (double)counts[1]};
        double x = plot_x(&plot, along[axis]);
        fprintf(out,
                "<circle class=\"direct\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/><path "
                "class=\"interval\" d=\"M%.1f %.1fV%.1f\"/>\n",
                x, plot_y(&plot, cost.value), x, plot_y(&plot, cost.low), plot_y(&plot, cost.high));
    }
    plot_close(out);
}

static double element(const json_t *row, const char *path, size_t index)
{
    return json_number_value(json_array_get(get_field(row, path), index));
}

/* Bins differ in width, so a bar's height is its count for each cycle of it. */
static double density(const json_t *row, size_t bin)
{
    return element(row, "distribution.counts", bin) /
           fmax(element(row, "distribution.edges", bin + 1) -
                    element(row, "distribution.edges", bin),
                1);
}

static void draw_distribution(FILE *out, const json_t *row, struct range cycles)
{
    size_t bins = json_array_size(get_field(row, "distribution.counts"));
    struct range heights = {0, 0};
    for (size_t bin = 0; bin < bins; bin++)
        range_widen(&heights, density(row, bin));
    html_text(out, "<figure><figcaption>", get_text(row, "mitigation"), "<br>");
    fprintf(
        out,
        "<span>mean %.0f, p50 %.0f, p99 %.0f</span></figcaption><svg viewBox=\"0 0 100 100\" "
        "preserveAspectRatio=\"none\" aria-hidden=\"true\"><path class=\"direct\" d=\"M%.2f 100",
        get_number(row, "distribution.mean"), get_number(row, "distribution.p50"),
        get_number(row, "distribution.p99"),
        range_place(cycles, element(row, "distribution.edges", 0)));
    for (size_t bin = 0; bin < bins; bin++)
        fprintf(out, "V%.1fH%.2f", 100 - range_place(heights, density(row, bin)),
                range_place(cycles, element(row, "distribution.edges", bin + 1)));
    fputs("V100Z\"/></svg>", out);
    draw_ticks(out, cycles);
    fputs("</figure>\n", out);
}

void chart_distributions(FILE *out, const struct table *table)
{
    struct range cycles = {INFINITY, 0};
    FOR_EACH(row, table->rows) {
        FOR_EACH(edge, get_field(row, "distribution.edges")) {
            range_widen(&cycles, json_number_value(edge));
        }
    }
    if (cycles.low > cycles.high)
        return;
    fputs("<h3>Round trips in cycles, up to the 99th percentile</h3>\n<div class=\"shapes\">\n",
          out);
    FOR_EACH(row, table->rows) {
        if (get_field(row, "distribution.counts"))
            draw_distribution(out, row, cycles);
    }
    fputs("</div>\n", out);
}
