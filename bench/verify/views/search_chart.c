/* Draws what `tune` searched: where the edge lies, and what the candidates near it cost. */
#include "bench/verify/views/search_chart.h"

static const char *name_of_setting(const struct tuning *tuning, size_t index)
{
    return index < tuning->settings.count ? tuning->settings.items[index] : "core cycles";
}

/* An axis is a setting by its number, or past the last of those the cost. */
static double along(const struct tuning *tuning, const struct candidate *candidate, size_t axis)
{
    if (axis >= tuning->settings.count)
        return candidate->cost.value;
    return axis < candidate->settings.count ? candidate->settings.items[axis] : NAN;
}

static void draw(FILE *out, const struct tuning *tuning, size_t x, size_t y, const char *title)
{
    struct plot plot = {
        out, {0, 1}, {0, 1}, name_of_setting(tuning, x), name_of_setting(tuning, y)};
    bool has_edge = y < tuning->settings.count || x == 0;
    double edge_x = NAN, edge_y = NAN;

    EACH(candidate, tuning->candidates) {
        range_widen(&plot.x, along(tuning, candidate, x));
        range_widen(&plot.y, along(tuning, candidate, y));
    }
    plot_open(&plot, title);
    EACH(candidate, tuning->candidates) {
        double across = along(tuning, candidate, x), up = along(tuning, candidate, y);
        plot_dot(&plot, across, up, candidate->finding.effect == EFFECT_SHOWN ? BLUE : ORANGE,
                 same_text(candidate->mitigation, tuning->cheapest) ? 7 : 4, candidate->mitigation);
        if (!has_edge || !candidate->on_edge || !isfinite(across + up))
            continue;
        plot_line(&plot, edge_x, edge_y, across, up);
        edge_x = across;
        edge_y = up;
    }
    plot_close(&plot);
}

void chart_search(FILE *out, const struct result *result)
{
    const struct tuning *tuning = tuning_of(result);
    size_t ranges = tuning->settings.count;

    fputs("<h2>The search</h2>\n<p>The line is the edge, and the large dot is the cheapest. "
          "The effect is:" SWATCH(BLUE) "shown" SWATCH(ORANGE) "not shown</p>\n",
          out);
    if (ranges == 2)
        draw(out, tuning, 0, 1, "The candidates that were probed");
    for (size_t i = 0; i < ranges; i++)
        draw(out, tuning, i, ranges, textf("Cost against %s", tuning->settings.items[i]));
}
