/* The HTML report's charts. Labels are HTML where they can be, so that they wrap on a phone. */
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

static void draw_figure(FILE *out, const struct line *line, struct range range)
{
    double low = range_place(range, line->bar.low), high = range_place(range, line->bar.high);

    html_text(out, "<span>", cell_of(line, 0), "</span><svg aria-hidden=\"true\">");
    draw_bar(out, "direct", range, 0, line->bar.value);
    draw_line(out, "axis", range_place(range, 0), range_place(range, 0), -2, 22);
    if (isfinite(line->bar.high)) {
        draw_line(out, "interval", low, high, 10, 10);
        draw_line(out, "interval", low, low, 5, 15);
        draw_line(out, "interval", high, high, 5, 15);
    }
    html_text(out, "</svg><span class=\"number\">", interval_text(line->bar, false), "</span>\n");
}

static void widen_to_bars(struct range *range, const struct table *table)
{
    EACH(line, table->lines) {
        range_widen(range, line->bar.value);
        range_widen(range, line->bar.low);
        range_widen(range, line->bar.high);
    }
}

/* The charts of one caption share their scale, so that their tables can be compared. */
void chart_bars(FILE *out, const struct document *document, const struct table *table)
{
    struct range range = {0, 0};

    widen_to_bars(&range, table);
    if (!table->chart || range.high == range.low)
        return;
    for (size_t i = 0; i < document->tables.count && document->tables.count <= MOST_ON_ONE_SCALE;
         i++)
        if (same_text(document->tables.items[i]->chart, table->chart))
            widen_to_bars(&range, document->tables.items[i]);
    html_text(out, "<div class=\"key\">", table->chart,
              ", with 95% intervals</div>\n<div class=\"bars\">\n");
    EACH(line, table->lines) {
        if (isfinite(line->bar.value))
            draw_figure(out, line, range);
    }
    fputs("<span></span>", out);
    draw_ticks(out, range);
    fputs("<span></span></div>\n", out);
}

static void draw_point(FILE *out, const struct plot *plot, double along, struct interval figure)
{
    double x = plot_x(plot, along);

    if (isfinite(figure.value + figure.low + figure.high))
        fprintf(out,
                "<circle class=\"direct\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/><path "
                "class=\"interval\" d=\"M%.1f %.1fV%.1f\"/>\n",
                x, plot_y(plot, figure.value), x, plot_y(plot, figure.low),
                plot_y(plot, figure.high));
}

void chart_recovery(FILE *out, const struct table *table)
{
    EACH(row, table->measured) {
        const char *title = textf("What %s leaves behind: how much slower each later exit is",
                                  or_else(row->key.mitigation, ""));
        struct plot plot = {{1, (double)row->recovery.excess.count},
                            {0, 0},
                            "exits since the barrier",
                            unit_in_words(unit_names[row->quoted.unit])};
        if (!row->recovery.excess.count)
            continue;
        EACH(point, row->recovery.excess) {
            range_widen(&plot.y, point->low);
            range_widen(&plot.y, point->high);
        }
        html_text(out, "<h3>", title, "</h3>\n");
        plot_open(out, &plot, "Each exit's excess after a barrier");
        EACH(point, row->recovery.excess) {
            draw_point(out, &plot, point->exits,
                       (struct interval){point->value, point->low, point->high, NAN});
        }
        plot_close(out);
    }
}

static void draw_launches(FILE *out, const struct plot *plot, const struct series *costs,
                          const char *class)
{
    EACH_AT(cost_at, cost, *costs) {
        if (isfinite(cost))
            fprintf(out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/>", class,
                    plot_x(plot, (double)cost_at + 1), plot_y(plot, cost));
    }
}

/* Wide enough for nine launches in ten. The rest are drawn at the edge. */
static void widen_to_launches(struct range *range, const struct series *costs)
{
    SCOPED(series) values = {0};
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
    static const char *const colours[STATES] = {
        [STATE_ALL] = "whole", [STATE_ALONE] = "direct", [STATE_SHARED] = "induced"};
    bool any = false;
    EACH(row, table->measured) {
        const struct series *own = &row->launches[COST];
        const struct series *shared = &row->states[STATE_SHARED].launches[COST];
        struct plot plot = {
            {1, (double)own->count}, {0, 0}, "launch, in order of time", "TSC cycles"};
        if (!row->rounds || row_is_baseline(row) || !own->count)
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
        draw_launches(out, &plot, own, colours[row_leading_state(row)]);
        plot_close(out);
        fputs("</figure>\n", out);
    }
    fputs(any ? "</div>\n" : "", out);
}

void chart_sweep(FILE *out, const struct table *table)
{
    struct range axes[3] = {{INFINITY, 0}, {INFINITY, 0}, {0, 0}}, costs = {0, 0};
    static const char *const labels[] = {"outer count", "inner count", "outer count x inner count"};
    SCOPED(rows) loops = {0};
    EACH(row, table->measured) {
        if (isnan(row->outer_count) || !quotes_cost(row))
            continue;
        PUSH(loops, row);
        range_widen(&axes[0], row->outer_count);
        range_widen(&axes[1], row->inner_count);
        range_widen(&axes[2], row->outer_count * row->inner_count);
        range_widen(&costs, row->figures[QUOTED].low);
        range_widen(&costs, row->figures[QUOTED].high);
    }
    if (loops.count < 3)
        return;
    size_t axis = axes[0].low == axes[0].high ? 1 : 2;
    if (axes[1].low == axes[1].high)
        axis = 0;
    struct plot plot = {axes[axis], costs, labels[axis],
                        unit_in_words(unit_names[loops.items[0]->quoted.unit])};
    fputs("<h3>Cost against loop count</h3>\n", out);
    plot_open(out, &plot, "Cost against loop count");
    EACH(row, loops) {
        const double along[] = {row->outer_count, row->inner_count,
                                row->outer_count * row->inner_count};
        draw_point(out, &plot, along[axis], row->figures[QUOTED]);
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
    fputs("<h3>Round trips in TSC cycles, up to the 99th percentile</h3>\n<div class=\"shapes\">\n",
          out);
    EACH(row, table->measured) {
        if (row->distribution.edges.count > row->distribution.counts.count)
            draw_distribution(out, row, cycles);
    }
    fputs("</div>\n", out);
}
