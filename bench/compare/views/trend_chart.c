/* Draws each row of a trend as its points over time, with a line at each level. */
#include "bench/compare/views/changes.h"

/* Of the level, on each side of it. */
#define LEAST_SPAN 0.05

struct range trend_range(const struct trend_row *row)
{
    double reach = fmax(LEAST_SPAN * fabs(row->level), 1);
    struct range range = {INFINITY, -INFINITY};

    EACH(point, row->points) {
        range_widen(&range, point->value);
    }
    double middle = (range.low + range.high) / 2;
    range_widen(&range, middle - reach);
    range_widen(&range, middle + reach);
    return range;
}

static void draw_trend(FILE *out, const struct trend_row *row)
{
    size_t count = row->points.count;
    const char *first = row->points.items[0]->time, *last = row->points.items[count - 1]->time;
    const char *days = first && last ? textf(", %.10s to %.10s", first, last) : "";
    struct plot plot = {out,
                        {1, (double)count},
                        trend_range(row),
                        textf("run, in order of time%s", days),
                        or_else(row->unit, "")};
    double from = 1;

    plot_open(&plot, textf("%s\n%s", key_name(&row->key), or_else(row->cpu, "")));
    EACH_AT(point_at, point, row->points) {
        plot_dot(&plot, (double)point_at + 1, point->value, BLUE, count > 200 ? 2 : 4, point->time);
    }
    EACH(change, row->changes) {
        plot_line(&plot, from, change->before, change->index, change->before);
        from = change->index + 1;
    }
    plot_line(&plot, from, row->level, (double)count, row->level);
    plot_close(&plot);
}

void chart_trends(FILE *out, const struct result *result)
{
    fputs("<h2>Each row over time</h2>\n<p>A dot is a run, and a line is a level.</p>\n", out);
    EACH(row, trend_of(result)->rows) {
        if (row->points.count)
            draw_trend(out, row);
    }
}
