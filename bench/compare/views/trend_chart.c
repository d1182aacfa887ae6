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

static void draw_level(FILE *out, const struct plot *plot, double from, double to, double level)
{
    fprintf(out, "<path class=\"interval\" d=\"M%.1f %.1fH%.1f\"/>", plot_x(plot, from + 1),
            plot_y(plot, level), plot_x(plot, to));
}

static void draw_trend(FILE *out, const struct trend_row *row)
{
    size_t count = row->points.count;
    const char *first = row->points.items[0]->time, *last = row->points.items[count - 1]->time;
    struct plot plot = {
        {1, (double)count}, trend_range(row), "run, in order of time", or_else(row->unit, "")};
    double from = 0;

    html_text(out, "<figure><figcaption>",
              textf("%s %s", key_subject(&row->key), or_else(row->key.mitigation, "")), "<br>");
    html_text(out, "<span>",
              textf("%s%s%s", or_else(row->cpu, ""), row->cpu && first ? ", " : "",
                    first && last ? textf("%.10s to %.10s", first, last) : ""),
              "</span></figcaption>");
    plot_open(out, &plot, "Each run's figure");
    EACH_AT(point_at, point, row->points) {
        if (isfinite(point->value))
            fprintf(out, "<circle class=\"direct\" cx=\"%.1f\" cy=\"%.1f\" r=\"%s\"/>",
                    plot_x(&plot, (double)point_at + 1), plot_y(&plot, point->value),
                    count > 200 ? "1.5" : "3");
    }
    EACH(change, row->changes) {
        draw_level(out, &plot, from, change->index, change->before);
        from = change->index;
    }
    draw_level(out, &plot, from, (double)count, row->level);
    plot_close(out);
    fputs("</figure>\n", out);
}

void chart_trends(FILE *out, const struct result *result)
{
    const struct trend *trend = trend_of(result);
    fputs("<h2>Each row over time</h2>\n<div class=\"shapes\">\n", out);
    EACH(row, trend->rows) {
        if (row->points.count)
            draw_trend(out, row);
    }
    fputs("</div>\n", out);
}
