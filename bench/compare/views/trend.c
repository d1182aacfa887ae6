/* `trend`: each row's level and its course over time, and then its steps. */
#include "bench/compare/views/changes.h"

enum { DRAWN_WIDTH = 26 };

#define FIELDS                                                                                     \
    "workload exit mitigation site cpu metric unit state basis level gate gate_reason unverified " \
    "on_top_of note"

/* One character for each run, or for the mean of several. Its height is that of the value. */
static const char *drawn(const struct trend_row *row)
{
    static const char heights[] = "_.-~^";
    size_t count = row->points.count, width = LEAST(count, DRAWN_WIDTH);
    struct range range = trend_range(row);
    char line[DRAWN_WIDTH + 1] = "";

    for (size_t c = 0; c < width; c++) {
        double sum = 0, known = 0;
        for (size_t i = c * count / width; i < (c + 1) * count / width; i++) {
            if (isnan(row->points.items[i]->value))
                continue;
            sum += row->points.items[i]->value;
            known++;
        }
        double height = fmin(fmax(range_place(range, sum / known), 0), 99) / 100;
        line[c] = (char)(known > 0 ? heights[(size_t)(height * (double)strlen(heights))] : '?');
    }
    return textf("%s", line);
}

static void add_step(struct table *table, const struct trend_row *row,
                     const struct step_change *change)
{
    struct line *line = add_line(table, "row", key_name(&row->key));

    set_text(line, "since",
             change->time ? textf("%.10s", change->time) : textf("point %.0f", change->index + 1));
    set_figure(line, "before", value_text(change->before));
    set_figure(line, "after", value_text(change->after));
    set_figure(line, "%", number_text(change->percent, 1, true));
    annotate(line, row->cpu);
    annotate(line, change->file ? textf("first in %s", basename(change->file)) : NULL);
    EACH(cause, change->host_differences) {
        int length = same_text(cause->name, "code") ? 8 : INT32_MAX;
        annotate(line, textf("%s: %.*s -> %.*s", or_else(cause->name, ""), length,
                             or_else(cause->old, ""), length, or_else(cause->new, "")));
    }
    if (!change->host_differences.count)
        annotate(line, "nothing recorded changed then");
}

static const char *title_of(const struct trend_row *row)
{
    const char *what = same_text(row->metric, metrics[COST].name) ? "Cost" : "Round trip";
    bool has_state = row->state && !same_text(row->state, "all");

    return textf("%s, in %s%s%s%s%s", same_text(row->metric, metrics[RATE].name) ? "Rate" : what,
                 or_else(row->unit, ""), has_state ? ", with the core " : "",
                 has_state ? row->state : "", row->cpu ? ", on " : "", or_else(row->cpu, ""));
}

static void build(struct document *document, const struct result *result)
{
    size_t judged[JUDGED_FAIL + 1] = {0};
    SCOPED(groups) by_title = {0};
    size_t stepped = 0;

    EACH(row, trend_of(result)->rows) {
        groups_add(&by_title, title_of(row), row);
        if (row->changes.count)
            stepped++;
    }
    EACH(rows, by_title) {
        struct table *levels = add_table(document, rows->name);
        struct table *steps =
            add_table(document, document->is_page ? textf("%s: the steps", rows->name) : "Steps");
        EACH_OF(struct trend_row, row, rows) {
            struct line *line = add_line(
                levels, "row", textf("%s%s", key_name(&row->key), row->unverified ? "*" : ""));
            set_figure(line, "runs", count_text((double)row->points.count));
            set_text(line, "", basis_in_words(row->basis));
            set_figure(line, "level", value_text(row->level));
            set_text(line, "gate", judgement_names[row->judged.gate]);
            set_text(line, "over time", document->is_page ? NULL : drawn(row));
            annotate(line, row->options);
            annotate(line, row->on_top_of ? ON_TOP : NULL);
            if (row->unverified)
                explain_star(levels);
            EACH(change, row->changes) {
                add_step(steps, row, change);
            }
            conclude_gate(document, judged, row->judged);
            note_key(document, &row->key, row->note);
        }
    }
    ADD_NOTE(document,
             "A level is the trimmed mean since the row's last step. A step is found only once "
             "three runs follow it, so use check to catch a change in the last run.");
    const char *steps = textf("%zu of %zu rows stepped.", stepped, trend_of(result)->rows.count);
    document->conclusion =
        document->conclusion ? textf("%s %s", steps, document->conclusion) : steps;
}

VIEW(trend, &trend_kind, "exitbench: results over time", FIELDS, build, trend_samples, trend_tests,
     chart_trends);
