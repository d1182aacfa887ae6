/* The HTML report's charts. Labels are HTML where they can be, so that they wrap on a phone. */
#include <math.h>
#include <string.h>

#include "bench/report/html.h"
#include "host-vmm/base/text.h"

struct range {
    double low, high;
};

static void widen(struct range *range, double value)
{
    range->low = fmin(range->low, value);
    range->high = fmax(range->high, value);
}

/* From 0 to 100. */
static double place(struct range range, double value)
{
    double percent = 100 * (value - range.low) / (range.high - range.low);
    return isfinite(percent) ? percent : 0;
}

static void draw_bar(FILE *out, const char *class, struct range range, double from, double to)
{
    double a = place(range, from), b = place(range, to);
    fprintf(out, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"2\" height=\"16\"/>", class,
            fmin(a, b), fabs(b - a));
}

static void draw_line(FILE *out, const char *class, double x1, double x2, int y1, int y2)
{
    fprintf(out, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>", class, x1,
            x2, y1, y2);
}

static void draw_cost(FILE *out, const json_t *row, struct range range)
{
    char buffer[CELL_SIZE];
    struct interval cost = get_interval(row, "cost");
    double direct = get_number(row, "direct.value"), low = place(range, cost.low),
           high = place(range, cost.high);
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
    draw_line(out, "axis", place(range, 0), place(range, 0), -2, 22);
    draw_line(out, "interval", low, high, 10, 10);
    draw_line(out, "interval", low, low, 5, 15);
    draw_line(out, "interval", high, high, 5, 15);
    html_text(out, "</svg><span class=\"number\">",
              cell_text(row, &(struct column){"cost", "", COLUMN_INTERVAL, true}, buffer),
              "</span>\n");
}

static bool cost_range(const struct table *table, struct range *range)
{
    *range = (struct range){0, 0};
    FOR_EACH(row, table->rows) {
        widen(range, get_number(row, "cost.low"));
        widen(range, get_number(row, "cost.high"));
    }
    return range->high > range->low;
}

void chart_costs(FILE *out, const struct table *table)
{
    struct range range;
    if (!cost_range(table, &range))
        return;
    fputs(
        "<div class=\"key\">Cost in cycles, with its 95% interval:<i class=\"direct\"></i>direct<i "
        "class=\"induced\"></i>induced</div>\n<div class=\"bars\">\n",
        out);
    FOR_EACH(row, table->rows) {
        if (get_field(row, "cost.value"))
            draw_cost(out, row, range);
    }
    fputs("</div>\n", out);
}

static bool loop_counts(const json_t *row, uint64_t counts[2])
{
    const char *cursor = get_text(row, "mitigation");
    if (!starts_with(cursor, "bhb:") || !get_field(row, "cost.value"))
        return false;
    cursor += strlen("bhb:");
    return scan_unsigned(&cursor, &counts[0]) && *cursor++ == 'x' &&
           scan_unsigned(&cursor, &counts[1]);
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
        widen(&axes[0], (double)counts[0]);
        widen(&axes[1], (double)counts[1]);
        widen(&axes[2], (double)counts[0] * (double)counts[1]);
        widen(&costs, get_number(row, "cost.low"));
        widen(&costs, get_number(row, "cost.high"));
    }
    if (points < 3)
        return;
    size_t axis = axes[1].low == axes[1].high ? 0 : axes[0].low == axes[0].high ? 1 : 2;
    fprintf(out,
            "<h3>Cost against loop count</h3>\n<svg class=\"sweep\" viewBox=\"0 0 370 200\" "
            "role=\"img\" aria-label=\"Cost against loop count\">"
            "<path class=\"axis\" d=\"M48 8V166H366\"/><g text-anchor=\"end\"><text x=\"44\" "
            "y=\"18\">%.0f</text><text x=\"44\" y=\"92\">cycles</text><text x=\"44\" "
            "y=\"166\">%.0f</text></g>"
            "<g text-anchor=\"middle\"><text x=\"56\" y=\"182\">%.0f</text><text x=\"356\" "
            "y=\"182\">%.0f</text><text x=\"206\" y=\"190\">%s</text></g>\n",
            costs.high, costs.low, axes[axis].low, axes[axis].high, labels[axis]);
    FOR_EACH(row, table->rows) {
        if (!loop_counts(row, counts))
            continue;
        struct interval cost = get_interval(row, "cost");
        double x = 56 + 3 * place(axes[axis], axis < 2 ? (double)counts[axis]
                                                       : (double)counts[0] * (double)counts[1]);
        fprintf(out,
                "<circle class=\"direct\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/><path "
                "class=\"interval\" d=\"M%.1f %.1fV%.1f\"/>\n",
                x, 164 - 1.5 * place(costs, cost.value), x, 164 - 1.5 * place(costs, cost.low),
                164 - 1.5 * place(costs, cost.high));
    }
    fputs("</svg>\n", out);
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
        widen(&heights, density(row, bin));
    html_text(out, "<figure><figcaption>", get_text(row, "mitigation"), "<br>");
    fprintf(
        out,
        "<span>mean %.0f, p50 %.0f, p99 %.0f</span></figcaption><svg viewBox=\"0 0 100 100\" "
        "preserveAspectRatio=\"none\" aria-hidden=\"true\"><path class=\"direct\" d=\"M%.2f 100",
        get_number(row, "distribution.mean"), get_number(row, "distribution.p50"),
        get_number(row, "distribution.p99"), place(cycles, element(row, "distribution.edges", 0)));
    for (size_t bin = 0; bin < bins; bin++)
        fprintf(out, "V%.1fH%.2f", 100 - place(heights, density(row, bin)),
                place(cycles, element(row, "distribution.edges", bin + 1)));
    fprintf(out,
            "V100Z\"/></svg><div class=\"ends\"><span>%.0f</span><span>%.0f "
            "cycles</span></div></figure>\n",
            cycles.low, cycles.high);
}

void chart_distributions(FILE *out, const struct table *table)
{
    struct range cycles = {INFINITY, 0};
    FOR_EACH(row, table->rows) {
        FOR_EACH(edge, get_field(row, "distribution.edges")) {
            widen(&cycles, json_number_value(edge));
        }
    }
    if (cycles.low > cycles.high)
        return;
    fputs("<h3>Round trips, up to the 99th percentile</h3>\n<div class=\"shapes\">\n", out);
    FOR_EACH(row, table->rows) {
        if (get_field(row, "distribution.counts"))
            draw_distribution(out, row, cycles);
    }
    fputs("</div>\n", out);
}
