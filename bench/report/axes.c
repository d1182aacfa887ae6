/* Scales and axes for the HTML report's charts. */
#include "bench/report/html.h"

enum { MOST_TICKS = 5 };

void range_widen(struct range *range, double value)
{
    range->low = fmin(range->low, value);
    range->high = fmax(range->high, value);
}

void range_cover(struct range *range, struct interval figure)
{
    range_widen(range, figure.value);
    range_widen(range, figure.low);
    range_widen(range, figure.high);
}

double range_place(struct range range, double value)
{
    double percent = 100 * (value - range.low) / (range.high - range.low);
    return isfinite(percent) ? percent : 0;
}

/* Multiples of 1, 2 or 5 times a power of ten. */
static struct series ticks_of(struct range range, double least_step)
{
    double least = fmax((range.high - range.low) / MOST_TICKS, 0.9 * least_step);
    double power = pow(10, floor(log10(least))), step = 10 * power;
    struct series ticks = {0};

    if (5 * power > least)
        step = 2 * power > least ? 2 * power : 5 * power;
    for (int i = 0; i < MOST_TICKS && (ceil(range.low / step) + i) * step <= range.high; i++)
        PUSH(ticks, (ceil(range.low / step) + i) * step + 0.0);
    return ticks;
}

static const char *tick_text(double tick, struct range range)
{
    double reach = fmax(fabs(range.low), fabs(range.high));

    return reach < 1e5 || tick == 0 ? with_separators(textf("%g", tick))
                                    : with_prefix(tick, tick, false);
}

void draw_ticks(FILE *out, struct range range, double least_step, int y)
{
    SCOPED(series) ticks = ticks_of(range, least_step);

    fprintf(out,
            "<svg class=\"ticks\" y='%d' overflow='visible' font-size='12' text-anchor='middle'>"
            "<rect width='100%%' height='1' fill='" GREY "'/>",
            y);
    EACH(tick, ticks) {
        fprintf(out,
                "<rect x='%1$.2f%%' width='1' height='5'/><text x='%1$.2f%%' y='18'>%2$s</text>",
                range_place(range, tick), tick_text(tick, range));
    }
    fputs("</svg>\n", out);
}

/* A value beyond the range is drawn at the edge. */
static double plot_y(const struct plot *plot, double value)
{
    return 97 - 0.94 * fmin(fmax(range_place(plot->y, value), 0), 100);
}

void plot_open(const struct plot *plot, const char *title)
{
    SCOPED(series) ticks = ticks_of(plot->y, 0);

    html_text(plot->out, "<figure><figcaption>", title, "</figcaption>");
    html_text(plot->out, "<small>", plot->y_label, "</small><svg class='plot' role='img'>");
    EACH(tick, ticks) {
        fprintf(plot->out,
                "<rect class='grid' y='%1$.1f%%' width='100%%' height='1'/>"
                "<text x='-8' y='%1$.1f%%' dy='4'>%2$s</text>",
                plot_y(plot, tick), tick_text(tick, plot->y));
    }
}

void plot_dot(const struct plot *plot, double x, double y, const char *colour, int radius,
              const char *name)
{
    if (!isfinite(x + y))
        return;
    fprintf(plot->out, "<circle cx='%.1f%%' cy='%.1f%%' r='%d' fill='%s'>", range_place(plot->x, x),
            plot_y(plot, y), radius, colour);
    if (name)
        html_text(plot->out, "<title>", name, "</title>");
    fputs("</circle>\n", plot->out);
}

void plot_line(const struct plot *plot, double x1, double y1, double x2, double y2)
{
    if (isfinite(x1 + y1 + x2 + y2))
        fprintf(plot->out, "<line x1='%.1f%%' y1='%.1f%%' x2='%.1f%%' y2='%.1f%%'/>",
                range_place(plot->x, x1), plot_y(plot, y1), range_place(plot->x, x2),
                plot_y(plot, y2));
}

void plot_close(const struct plot *plot)
{
    fputs("</svg><svg class='axis'>", plot->out);
    draw_ticks(plot->out, plot->x, 1, 0);
    html_text(plot->out, "</svg><small class='along'>", plot->x_label, "</small></figure>\n");
}

const char *colour_of(const char *word)
{
    static struct property colours[] = {{"slower", "#e5484d"},    {"unprotected", "#e5484d"},
                                        {"no effect", ORANGE},    {"faster", "#2e9e57"},
                                        {"protected", "#2e9e57"}, {"not affected", BLUE}};

    return or_else(property_find(&(struct properties){colours, COUNT(colours)}, word), GREY);
}
