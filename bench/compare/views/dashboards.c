/* What dashboards get of a comparison and of a trend. */
#include "bench/compare/views/changes.h"

static void add_gate(struct samples *samples, const struct properties *labels,
                     struct gate_record judged)
{
    for (enum judgement kind = JUDGED_PASS; kind <= JUDGED_FAIL && judged.gate; kind++)
        add_sample(samples, labels, judgement_names[kind],
                   (struct sample){"gate", "", "1 for what the gate made of the row",
                                   .figure = lone_value(kind == judged.gate ? 1 : 0)});
}

void comparison_samples(struct samples *samples, const struct result *result)
{
    const struct comparison *comparison = comparison_of(result);

    EACH(row, comparison->rows) {
        SCOPED(properties) labels = labels_of(&row->key);
        add_label(&labels, "side", row->column);
        add_label(&labels, "against", row->against);
        add_label(&labels, "cpu", row->cpu);
        label_marks(&labels, row->unverified, row->basis, row->on_top_of != NULL);
        add_sample(
            samples, &labels, NULL,
            (struct sample){"change_ratio", "",
                            "The change in the round trip or rate, as a share of the old one",
                            .figure = interval_scaled(row->main.percent, 0.01)});
        add_sample(samples, &labels, NULL,
                   (struct sample){"cost_change_ratio", "",
                                   "The change in the cost, as a share of the old one",
                                   .figure = interval_scaled(row->cost.percent, 0.01)});
        add_gate(samples, &labels, row->judged);
    }
    EACH(row, comparison->unmatched) {
        SCOPED(properties) labels = labels_of(&row->key);
        add_label(&labels, "side", row->column);
        add_label(&labels, "cpu", row->cpu);
        add_gate(samples, &labels, row->judged);
    }
}

void trend_samples(struct samples *samples, const struct result *result)
{
    const struct trend *trend = trend_of(result);

    EACH(row, trend->rows) {
        SCOPED(properties) labels = labels_of(&row->key);
        add_label(&labels, "cpu", row->cpu);
        label_marks(&labels, row->unverified, row->basis, row->on_top_of != NULL);
        add_sample(samples, &labels, NULL,
                   (struct sample){"steps", "", "The steps in the row's history",
                                   .figure = lone_value((double)row->changes.count)});
        add_gate(samples, &labels, row->judged);
    }
}

/* A blind or missing row is no pass. Without a gate, a row passes by having been compared. */
static void add_judged(struct test_points *points, const struct row_key *key, const char *side,
                       struct gate_record judged, const char *figures)
{
    const char *name = side ? textf("%s (%s)", key_name(key), side) : key_name(key);

    if (judged.gate_reason)
        figures = textf("%s: %s", judgement_names[judged.gate], judged.gate_reason);
    add_test(points, name, judged.gate > JUDGED_PASS ? OUTCOME_FAIL : OUTCOME_PASS, figures);
}

void comparison_tests(struct test_points *points, const struct result *result)
{
    const struct comparison *comparison = comparison_of(result);

    EACH(row, comparison->rows) {
        const struct change *change = row->cost.test.verdict ? &row->cost : &row->main;
        const char *side = comparison->labels.count > 2 ? row->column : row->cpu;
        if (row->against)
            side = textf("%s against %s", or_else(row->column, ""), row->against);
        add_judged(points, &row->key, side, row->judged,
                   textf("%s %s -> %s %s: %s%s",
                         change == &row->cost ? "cost" : or_else(row->metric, ""),
                         value_text(change->old), value_text(change->new), unit_in_words(row->unit),
                         verdict_names[change->test.verdict],
                         marks_of(row->unverified, row->basis, row->on_top_of != NULL)));
    }
    EACH(row, comparison->unmatched) {
        if (row->judged.gate)
            add_judged(points, &row->key, comparison->labels.count > 2 ? row->column : row->cpu,
                       row->judged, NULL);
    }
}

void trend_tests(struct test_points *points, const struct result *result)
{
    const struct trend *trend = trend_of(result);
    bool has_gate = false;

    EACH(row, trend->rows) {
        has_gate |= row->judged.gate != JUDGED_NOT;
    }
    EACH(row, trend->rows) {
        if (has_gate && !row->judged.gate)
            add_test(points, key_name(&row->key), OUTCOME_SKIP,
                     "not judged: the newest runs do not have it");
        else
            add_judged(points, &row->key, row->cpu, row->judged,
                       textf("%s %s, with %zu steps in %zu runs%s", value_text(row->level),
                             or_else(row->unit, ""), row->changes.count, row->points.count,
                             marks_of(row->unverified, row->basis, row->on_top_of != NULL)));
    }
}
