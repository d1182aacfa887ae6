/* The main chart. It uses no style sheet, so that it can be cut from the page and stand alone. */
#include "bench/report/html.h"
#include "bench/result/json.h"

#define PART_TOLERANCE 0.05 /* of a cost; noise can put a part that is 0 just below it */

enum {
    MOST_ON_ONE_SCALE = 100, /* tables; each chart looks at all the others */
    PHONE_COLUMNS = 40,
    LINE_HEIGHT = 18,
    SMALL = 8, /* a bar that is shorter than 1/8 of the axis is drawn enlarged */
};

struct chart {
    FILE *out;
    const struct table *table;
    bool has_parts;
    int y; /* the pixels that are filled */
};

/* SVG does not wrap, so this breaks the text into lines that fit a phone. */
static void draw_text(struct chart *chart, const char *text, const char *swatch)
{
    for (text = valid_text(text); *text; swatch = NULL) {
        int length = (int)strnlen(text, PHONE_COLUMNS);
        const char *space = text[length] ? memrchr(text + 1, ' ', (size_t)length) : NULL;
        length = space ? (int)(space - text) : length;
        while ((text[length] & 0xc0) == 0x80) /* within a character of UTF-8 */
            length++;
        chart->y += LINE_HEIGHT;
        fprintf(chart->out, "<text y='%d'>", chart->y);
        if (swatch)
            fprintf(chart->out, "<tspan fill='%s'>&#9632; </tspan>", swatch);
        html_text(chart->out, "", textf("%.*s", length, text), "</text>");
        text += length;
    }
}

static void draw_span(struct chart *chart, struct range range, double from, double to,
                      const char *colour, int height)
{
    double a = range_place(range, from), b = range_place(range, to);

    if (isfinite(from + to))
        fprintf(chart->out, "<rect x='%.2f%%' width='%.2f%%' y='%d' height='%d' fill='%s'/>",
                fmin(a, b), fabs(b - a), chart->y + 12 - height / 2, height, colour);
}

/* The induced part of a line's bar, or NAN. It is timed in TSC cycles, whatever the bar's unit. */
static double induced_part(const struct table *table, size_t index)
{
    const struct row *row =
        table->measured.count == table->lines.count ? table->measured.items[index] : NULL;

    if (!row || row->quoted.basis > BASIS_MEASURED)
        return NAN;
    double part = row->figures[INDUCED].value;
    if (row->quoted.unit == UNIT_CORE)
        part *= row->figures[COST_CORE].value / row->figures[COST].value;
    double whole = row->figures[QUOTED].value;
    double drawn = fmin(fmax(part, 0), whole);
    /* A bar cannot show a negative part, so it is split only if both parts lie within it. */
    return whole > 0 && fabs(part - drawn) <= PART_TOLERANCE * whole ? drawn : NAN;
}

static void draw_bar(struct chart *chart, size_t index, struct range range)
{
    const struct line *line = chart->table->lines.items[index];
    const char *name = cell_of(line, 0), *colour = line->state ? colour_of(line->state) : BLUE;
    const char *figure = or_else(line->bar_text, interval_text(line->bar, false));
    double value = line->bar.value, induced = induced_part(chart->table, index);

    if (texts_have(&line->cells, basis_in_words(BASIS_AT_LEAST)))
        figure = textf("at least %s", figure);
    name = line->state ? textf("%s: %s", name, line->state) : name;
    draw_text(chart, name, line->state ? colour : NULL);
    if (strlen(name) + strlen(figure) + 3 > PHONE_COLUMNS)
        chart->y += LINE_HEIGHT;
    fprintf(chart->out, "<text x='100%%' y='%d' text-anchor='end' font-weight='600'>", chart->y);
    html_text(chart->out, "", figure, "</text>\n");
    draw_span(chart, range, range.low, range.high, GREY "26", 14);
    draw_span(chart, range, 0, value, chart->has_parts && isnan(induced) ? GREY : colour, 14);
    draw_span(chart, range, value - induced, value, ORANGE, 14);
    draw_span(chart, range, line->bar.low, line->bar.high, "currentColor", 2);
    chart->y += 26;
}

/* Draws the lines whose sizes lie from least to most, above one axis. */
static void draw_panel(struct chart *chart, struct range range, double least, double most)
{
    range.high += 0.04 * (range.high - range.low); /* for the last tick's label */
    chart->y += 6;
    EACH_AT(index, line, chart->table->lines) {
        double size = fabs(line->bar.value);
        if (line->state || (size >= least && size <= most))
            draw_bar(chart, index, range);
    }
    if (range.high > range.low)
        draw_ticks(chart->out, range, 0, chart->y - 2);
    chart->y += 28;
}

static void widen_to_bars(struct range *range, const struct table *table, double most)
{
    EACH(line, table->lines) {
        if (fabs(line->bar.value) > most)
            continue;
        range_cover(range, line->bar);
    }
}

/* The largest of the small bars is on both axes, which shows how the two scales relate. */
static void draw_chart(struct chart *chart, struct range range)
{
    const struct table *table = chart->table;
    struct range enlarged = {0, 0};
    double small = 0; /* the size of the largest small bar */
    bool has_whole = false;

    EACH_AT(index, line, table->lines) {
        chart->has_parts |= isfinite(induced_part(table, index));
        has_whole |= isfinite(line->bar.value) && isnan(induced_part(table, index));
        if (table->measured.count && fabs(line->bar.value) < (range.high - range.low) / SMALL)
            small = fmax(small, fabs(line->bar.value));
    }
    widen_to_bars(&enlarged, table, small);
    double times = (range.high - range.low) / (enlarged.high - enlarged.low);
    bool has_small_bars = small > 0 && times >= 2;

    draw_text(chart, textf("%s, with 95%% intervals", table->chart), NULL);
    if (chart->has_parts) {
        draw_text(chart, "direct: the mitigation's own time", BLUE);
        draw_text(chart, "induced: slower code after it", ORANGE);
        draw_text(chart, has_whole ? "not split into those parts" : "", GREY);
    }
    draw_panel(chart, range, has_small_bars ? small : 0, INFINITY);
    if (!has_small_bars)
        return;
    draw_text(chart, textf("The small rows, enlarged %s times", count_text(times)), NULL);
    draw_panel(chart, enlarged, 0, small);
}

/* The charts of one caption share their scale, so that their tables can be compared. */
void chart_bars(FILE *out, const struct document *document, const struct table *table)
{
    struct range range = {0, 0};
    struct writer marks;

    widen_to_bars(&range, table, INFINITY);
    if (!table->chart || !table->lines.count ||
        (range.high == range.low && !table->lines.items[0]->state))
        return;
    for (size_t i = 0; i < document->tables.count && document->tables.count <= MOST_ON_ONE_SCALE;
         i++)
        if (same_text(document->tables.items[i]->chart, table->chart))
            widen_to_bars(&range, document->tables.items[i], INFINITY);
    writer_open(&marks);
    struct chart chart = {marks.out, .table = table};
    draw_chart(&chart, range);
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' class='bars' width='640' height='%d' "
            "fill='currentColor' style='color-scheme:light dark;color:CanvasText;"
            "background:var(--panel,Canvas);font:13px system-ui,sans-serif'>\n"
            "<svg x='4%%' y='6' width='92%%' overflow='visible'>%s</svg></svg>\n",
            chart.y + 6, writer_close(&marks));
}
