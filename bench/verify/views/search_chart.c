/* Draws what `tune` searched: where the edge lies, and what the candidates near it cost. */
#include "bench/verify/views/search_chart.h"

static double setting(const struct candidate *candidate, size_t index)
{
    return index < candidate->settings.count ? candidate->settings.items[index] : NAN;
}

static const char *name_of_setting(const struct tuning *tuning, size_t index)
{
    return index < tuning->settings.count ? tuning->settings.items[index] : "core cycles";
}

/* An axis is a setting by its number, or past the last of those the cost. */
static double along(const struct tuning *tuning, const struct candidate *candidate, size_t axis)
{
    return axis < tuning->settings.count ? setting(candidate, axis) : candidate->cost.value;
}

static void draw(FILE *out, const struct tuning *tuning, size_t x, size_t y, const char *title)
{
    struct plot plot = {{0, 1}, {0, 1}, name_of_setting(tuning, x), name_of_setting(tuning, y)};
    SCOPED(candidates) drawn = {0};
    bool is_map = y < tuning->settings.count;
    char move = 'M';

    EACH(candidate, tuning->candidates) {
        if (!isfinite(along(tuning, candidate, x) + along(tuning, candidate, y)))
            continue;
        PUSH(drawn, candidate);
        range_widen(&plot.x, along(tuning, candidate, x));
        range_widen(&plot.y, along(tuning, candidate, y));
    }
    html_text(out, "<h3>", title, "</h3>\n");
    plot_open(out, &plot, title);
    EACH(candidate, drawn) {
        bool won = same_text(candidate->mitigation, tuning->cheapest);
        fprintf(out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%d\">",
                candidate->finding.effect == EFFECT_SHOWN ? "direct" : "induced",
                plot_x(&plot, along(tuning, candidate, x)),
                plot_y(&plot, along(tuning, candidate, y)), won ? 7 : 4);
        html_text(out, "<title>", or_else(candidate->mitigation, ""), "</title></circle>\n");
    }
    fputs("<path class=\"interval\" d=\"", out);
    EACH(candidate, drawn) {
        if (!candidate->on_edge || (!is_map && x))
            continue;
        fprintf(out, "%c%.1f %.1f", move, plot_x(&plot, along(tuning, candidate, x)),
                plot_y(&plot, along(tuning, candidate, y)));
        move = 'L';
    }
    fputs("\"/>", out);
    plot_close(out);
}

void chart_search(FILE *out, const struct result *result)
{
    const struct tuning *tuning = tuning_of(result);
    size_t ranges = tuning->settings.count;

    fputs("<h2>The search</h2>\n<div class=\"key\">The line is the edge, and the large dot is the "
          "cheapest. The effect is:<i class=\"direct\"></i>shown<i class=\"induced\"></i>not "
          "shown</div>\n",
          out);
    if (ranges == 2)
        draw(out, tuning, 0, 1, "The candidates that were probed");
    for (size_t i = 0; i < ranges; i++)
        draw(out, tuning, i, ranges, textf("Cost against %s", tuning->settings.items[i]));
}
