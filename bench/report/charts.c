/* The HTML report's plots of measured rows. */
#include "bench/report/html.h"

static void draw_point(const struct plot *plot, double x, struct interval figure)
{
    plot_dot(plot, x, figure.value, BLUE, 4, NULL);
    plot_line(plot, x, figure.low, x, figure.high);
}

void chart_recovery(FILE *out, const struct table *table)
{
    EACH(row, table->measured) {
        struct plot plot = {out, {1, 1}, {0, 0}, "exits since the barrier", unit_of_row(row)};
        if (!row->recovery.excess.count)
            continue;
        EACH(point, row->recovery.excess) {
            range_widen(&plot.x, point->exits);
            range_cover(&plot.y, (struct interval){point->value, point->low, point->high, NAN});
        }
        plot_open(&plot, textf("What %s leaves behind: how much slower each later exit is",
                               or_else(row->key.mitigation, "")));
        EACH(point, row->recovery.excess) {
            draw_point(&plot, point->exits,
                       (struct interval){point->value, point->low, point->high, NAN});
        }
        plot_close(&plot);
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
    static name_list colours = {[STATE_ALL] = GREY, [STATE_ALONE] = BLUE, [STATE_SHARED] = ORANGE};
    bool any = false;
    EACH(row, table->measured) {
        const struct series *own = &row->launches[COST];
        const struct series *shared = &row->states[STATE_SHARED].launches[COST];
        struct plot plot = {
            out, {1, (double)own->count}, {0, 0}, "launch, in order of time", "TSC cycles"};
        if (!row->rounds || row_is_baseline(row) || !own->count)
            continue;
        if (!any)
            fprintf(out,
                    "<h3>Cost against time</h3>\n<p>The core:%salone%sshared%sall rounds</p>\n"
                    "<div class='shapes'>\n",
                    SWATCH(BLUE), SWATCH(ORANGE), SWATCH(GREY));
        any = true;
        widen_to_launches(&plot.y, own);
        widen_to_launches(&plot.y, shared);
        plot_open(&plot, or_else(row->key.mitigation, ""));
        EACH_AT(at, cost, *shared) {
            plot_dot(&plot, (double)at + 1, cost, ORANGE, 3, NULL);
        }
        EACH_AT(at, cost, *own) {
            plot_dot(&plot, (double)at + 1, cost, colours[row_leading_state(row)], 3, NULL);
        }
        plot_close(&plot);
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
        range_cover(&costs, row->figures[QUOTED]);
    }
    if (loops.count < 3)
        return;
    size_t axis = axes[0].low == axes[0].high ? 1 : 2;
    if (axes[1].low == axes[1].high)
        axis = 0;
    struct plot plot = {out, axes[axis], costs, labels[axis], unit_of_row(loops.items[0])};
    plot_open(&plot, "Cost against loop count");
    EACH(row, loops) {
        const double along[] = {row->outer_count, row->inner_count,
                                row->outer_count * row->inner_count};
        draw_point(&plot, along[axis], row->figures[QUOTED]);
    }
    plot_close(&plot);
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
    html_text(out, "<figure><figcaption>", or_else(row->key.mitigation, ""), "</figcaption>");
    fprintf(out,
            "<small>mean %s, p50 %s, p99 %s</small><svg viewBox='0 0 100 100' "
            "preserveAspectRatio='none'><path fill='" BLUE "' d='M%.2f 100",
            count_text(shape->mean), count_text(shape->p50), count_text(shape->p99),
            range_place(cycles, shape->edges.items[0]));
    for (size_t bin = 0; bin < shape->counts.count; bin++)
        fprintf(out, "V%.1fH%.2f", 100 - range_place(heights, density(shape, bin)),
                range_place(cycles, shape->edges.items[bin + 1]));
    fputs("V100Z'/></svg><svg class='axis'>", out);
    draw_ticks(out, cycles, 1, 0);
    fputs("</svg></figure>\n", out);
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
