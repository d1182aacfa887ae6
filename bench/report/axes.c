/* Scales and axes for the HTML report's charts. */
#include "bench/report/html.h"

enum { MOST_TICKS = 5, LEFT = 52, TOP = 10, PLOT_WIDTH = 300, PLOT_HEIGHT = 130 };

void range_widen(struct range *range, double value)
{
    range->low = fmin(range->low, value);
    range->high = fmax(range->high, value);
}

double range_place(struct range range, double value)
{
    double percent = 100 * (value - range.low) / (range.high - range.low);
    return isfinite(percent) ? percent : 0;
}

/* Multiples of 1, 2 or 5 times a power of ten. Returns how many. */
static size_t choose_ticks(struct range range, double ticks[MOST_TICKS])
{
    double least = (range.high - range.low) / MOST_TICKS, power = pow(10, floor(log10(least)));
    double step = 10 * power;
    size_t count = 0;
    if (5 * power > least)
        step = 2 * power > least ? 2 * power : 5 * power;
    for (; count < MOST_TICKS; count++) {
        ticks[count] = (ceil(range.low / step) + (double)count) * step + 0.0;
        if (!(ticks[count] <= range.high))
            break;
    }
    return count;
}

void draw_ticks(FILE *out, struct range range)
{
    double ticks[MOST_TICKS];
    size_t count = choose_ticks(range, ticks);
    fputs("<svg class=\"ticks\" aria-hidden=\"true\"><line class=\"axis\" x2=\"100%\"/>", out);
    for (size_t i = 0; i < count; i++) {
        double x = range_place(range, ticks[i]);
        fprintf(out,
                "<line class=\"axis\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"4\"/><text x=\"%.2f%%\" "
                "y=\"16\">%g</text>",
                x, x, x, ticks[i]);
    }
    fputs("</svg>", out);
}

double plot_x(const struct plot *plot, double value)
{
    return LEFT + 6 + range_place(plot->x, value) * (PLOT_WIDTH - 12) / 100;
}

double plot_y(const struct plot *plot, double value)
{
    double percent = fmin(fmax(range_place(plot->y, value), 0), 100);
    return TOP + (100 - percent) * PLOT_HEIGHT / 100;
}

void plot_open(FILE *out, const struct plot *plot, const char *title)
{
    double ticks[MOST_TICKS];
    int bottom = TOP + PLOT_HEIGHT + 4;
    html_text(out, "<svg class=\"plot\" viewBox=\"0 0 360 180\" role=\"img\" aria-label=\"", title,
              "\">");
    fprintf(out, "<path class=\"axis\" d=\"M%d 4V%dh%d\"/>", LEFT, bottom, PLOT_WIDTH);
    size_t count = choose_ticks(plot->y, ticks);
    for (size_t i = 0; i < count; i++)
        fprintf(out,
                "<path class=\"grid\" d=\"M%d %.1fh%d\"/><text class=\"left\" x=\"%d\" "
                "y=\"%.1f\">%g</text>",
                LEFT, plot_y(plot, ticks[i]), PLOT_WIDTH, LEFT - 4, plot_y(plot, ticks[i]) + 4,
                ticks[i]);
    count = choose_ticks(plot->x, ticks);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "<text x=\"%.1f\" y=\"%d\">%g</text>", plot_x(plot, ticks[i]), bottom + 14,
                ticks[i]);
    html_text(out, textf("<text x=\"%d\" y=\"176\">", LEFT + PLOT_WIDTH / 2), plot->x_label,
              "</text>");
    html_text(out, "<text transform=\"rotate(-90)\" x=\"-75\" y=\"11\">", plot->y_label,
              "</text>\n");
}

void plot_close(FILE *out)
{
    fputs("</svg>", out);
}
