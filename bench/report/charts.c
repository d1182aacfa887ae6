/* The HTML report's charts. Labels are HTML where they can be, so that they wrap on a phone. */
#include <math.h>

#include "bench/report/html.h"

enum { MOST_ON_ONE_SCALE = 100 }; /* tables; each chart looks at all the others */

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

static void draw_cost(FILE *out, const json_t *row, const struct chart *chart, struct range range)
{
    struct interval cost = get_interval(row, chart->path);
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
    html_text(out, "</svg><span class=\"number\">", interval_text(cost, !chart->is_level),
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
    for (size_t i = 0; i < document->tables.count && document->one_scale &&
                       document->tables.count <= MOST_ON_ONE_SCALE;
         i++)
        if (document->tables.items[i]->chart == chart)
            widen_to_figures(&range, document->tables.items[i]->rows, chart->path);
    FOR_EACH(row, table->rows) {
        has_parts |= get_field(row, "direct") != NULL;
    }
    fprintf(out, "<div class=\"key\">%s, with its 95%% interval%s</div>\n<div class=\"bars\">\n",
            chart->caption,
            has_parts ? ":<i class=\"direct\"></i>direct<i class=\"induced\"></i>induced" : "");
    FOR_EACH(row, table->rows) {
        if (isfinite(get_interval(row, chart->path).value))
            draw_cost(out, row, chart, range);
    }
    fputs("<span></span>", out);
    draw_ticks(out, range);
    fputs("<span></span></div>\n", out);
}

static void draw_launches(FILE *out, const struct plot *plot, const struct series *costs,
                          const char *class)
{
    EACH(cost, *costs) {
        if (isfinite(cost))
            fprintf(out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/>", class,
                    plot_x(plot, (double)cost_at + 1), plot_y(plot, cost));
    }
}

/* Wide enough for nine launches in ten. The rest are drawn at the edge. */
static void widen_to_launches(struct range *range, const struct series *costs)
{
    SCOPED struct series values = {0};
    EACH(cost, *costs) {
        if (isfinite(cost))
            PUSH(values, cost);
    }
    sort_values(values.items, values.count);
    range_widen(range, quantile(values.items, values.count, 0.05));
    range_widen(range, quantile(values.items, values.count, 0.95));
}

void chart_launches(FILE *out, const struct table *table)
{
    bool any = false;
    EACH(row, table->measured) {
        const struct series *own = &row->launches[COST];
        const struct series *shared = &row->states[STATE_SHARED].launches[COST];
        struct plot plot = {{1, (double)own->count}, {0, 0}, "launch, in order of time", "cycles"};
        if (!row->state || row_is_baseline(row) || !own->count)
            continue;
        if (!any)
            fputs("<h3>Cost against time</h3>\n<div class=\"key\">The core:<i "
                  "class=\"direct\"></i>alone<i class=\"induced\"></i>shared<i "
                  "class=\"whole\"></i>all rounds</div>\n<div class=\"shapes\">\n",
                  out);
        any = true;
        widen_to_launches(&plot.y, own);
        widen_to_launches(&plot.y, shared);
        html_text(out, "<figure><figcaption>", or_else(row->key.mitigation, ""), "</figcaption>");
        plot_open(out, &plot, "Each launch's cost");
        draw_launches(out, &plot, shared, "induced");
        draw_launches(out, &plot, own, row->state == ROW_ALONE ? "direct" : "whole");
        plot_close(out);
        fputs("</figure>\n", out);
    }
    fputs(any ? "</div>\n" : "", out);
}

void chart_sweep(FILE *out, const struct table *table)
{
    struct range axes[3] = {{INFINITY, 0}, {INFINITY, 0}, {0, 0}}, costs = {0, 0};
    static const char *const labels[] = {"outer count", "inner count", "outer count x inner count"};
    SCOPED struct rows loops = {0};
    EACH(row, table->measured) {
        if (isnan(row->outer_count) || !row_has(row, COST))
            continue;
        PUSH(loops, row);
        range_widen(&axes[0], row->outer_count);
        range_widen(&axes[1], row->inner_count);
        range_widen(&axes[2], row->outer_count * row->inner_count);
        range_widen(&costs, row->figures[COST].low);
        range_widen(&costs, row->figures[COST].high);
    }
    if (loops.count < 3)
        return;
    size_t axis = axes[0].low == axes[0].high ? 1 : 2;
    if (axes[1].low == axes[1].high)
        axis = 0;
    struct plot plot = {axes[axis], costs, labels[axis], "cycles"};
    fputs("<h3>Cost against loop count</h3>\n", out);
    plot_open(out, &plot, "Cost against loop count");
    EACH(row, loops) {
        struct interval cost = row->figures[COST];
        const double along[] = {row->outer_count, row->inner_count,
                                row->outer_count * row->inner_count};
        double x = plot_x(&plot, along[axis]);
        fprintf(out,
                "<circle class=\"direct\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/><path "
                "class=\"interval\" d=\"M%.1f %.1fV%.1f\"/>\n",
                x, plot_y(&plot, cost.value), x, plot_y(&plot, cost.low), plot_y(&plot, cost.high));
    }
    plot_close(out);
}

/* Bins differ in width, so a bar's height is its count for each cycle of it. */
static double density(const struct distribution *shape, size_t bin)
{
    return shape->counts.items[bin] /
           fmax(shape->edges.items[bin + 1] - shape->edges.items[bin], 1);
}

static void draw_distribution(FILE *out, const struct row *row, struct range cycles)
{
    const struct distribution *shape = &row->distribution;
    struct range heights = {0, 0};
    for (size_t bin = 0; bin < shape->counts.count; bin++)
        range_widen(&heights, density(shape, bin));
    html_text(out, "<figure><figcaption>", or_else(row->key.mitigation, ""), "<br>");
    fprintf(
        out,
        "<span>mean %s, p50 %s, p99 %s</span></figcaption><svg viewBox=\"0 0 100 100\" "
        "preserveAspectRatio=\"none\" aria-hidden=\"true\"><path class=\"direct\" d=\"M%.2f 100",
        count_text(shape->mean), count_text(shape->p50), count_text(shape->p99),
        range_place(cycles, shape->edges.items[0]));
    for (size_t bin = 0; bin < shape->counts.count; bin++)
        fprintf(out, "V%.1fH%.2f", 100 - range_place(heights, density(shape, bin)),
                range_place(cycles, shape->edges.items[bin + 1]));
    fputs("V100Z\"/></svg>", out);
    draw_ticks(out, cycles);
    fputs("</figure>\n", out);
}

void chart_distributions(FILE *out, const struct table *table)
{
    struct range cycles = {INFINITY, 0};
    EACH(row, table->measured) {
        EACH(edge, row->distribution.edges) {
            range_widen(&cycles, edge);
        }
    }
    if (cycles.low > cycles.high)
        return;
    fputs("<h3>Round trips in cycles, up to the 99th percentile</h3>\n<div class=\"shapes\">\n",
          out);
    EACH(row, table->measured) {
        if (row->distribution.edges.count > row->distribution.counts.count)
            draw_distribution(out, row, cycles);
    }
    fputs("</div>\n", out);
}
