/*
 * The Test Anything Protocol, version 13. The list is flat, since prove ignores a failed subtest,
 * and figures stand on comment lines, since some parsers take a whole line for the test's name.
 */
#include "bench/measure/views/costs.h"
#include "bench/verify/records/checks.h"
#include "bench/compare/records/trend.h"

struct test_point {
    const char *name;
    enum outcome outcome;
    const char *comment;
};

NAMED_LIST(test_points, struct test_point);

static void add(struct test_points *points, const char *name, enum outcome outcome,
                const char *comment)
{
    PUSH(*points, ((struct test_point){name, outcome, comment}));
}

static const char *marks_of(bool unverified, enum basis basis, bool on_top)
{
    return textf("%s%s%s%s", basis_in_words(basis) ? "; " : "", or_else(basis_in_words(basis), ""),
                 on_top ? "; " ON_TOP : "", unverified ? "; UNVERIFIED" : "");
}

static void add_measured(struct test_points *points, const struct row *row)
{
    const char *figure = textf("%s %s %s", quotes_cost(row) ? "cost" : "round trip",
                               interval_text(row->figures[QUOTED], false), unit_of_row(row));

    enum core_state state = row_leading_state(row);

    if (row_has(row, RATE))
        figure = textf("rate %s %s", interval_text(row->figures[RATE], false),
                       or_else(row->unit, "operations/s"));
    if (row->status > ROW_OK)
        add(points, key_name(&row->key), row->status == ROW_FAILED ? OUTCOME_FAIL : OUTCOME_SKIP,
            row->reason);
    else
        add(points, key_name(&row->key), OUTCOME_PASS,
            textf("%s%s%s%s", figure, state ? textf(", with the core %s", state_names[state]) : "",
                  marks_of(row->variant.unverified, row->quoted.basis, quoted_on_top(row)),
                  row->finding.effect == EFFECT_ABSENT ? "; its effect is absent" : ""));
}

/* A blind or missing row is no pass. Without a gate, a row passes by having been compared. */
static void add_judged(struct test_points *points, const struct row_key *key, const char *side,
                       struct gate_record judged, const char *figures)
{
    const char *name = side ? textf("%s (%s)", key_name(key), side) : key_name(key);

    if (judged.gate_reason)
        figures = textf("%s: %s", judgement_names[judged.gate], judged.gate_reason);
    add(points, name, judged.gate > JUDGED_PASS ? OUTCOME_FAIL : OUTCOME_PASS, figures);
}

static void add_comparison(struct test_points *points, const struct comparison *comparison)
{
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

static void add_trend(struct test_points *points, const struct trend *trend)
{
    bool has_gate = false;

    EACH(row, trend->rows) {
        has_gate |= row->judged.gate != JUDGED_NOT;
    }
    EACH(row, trend->rows) {
        if (has_gate && !row->judged.gate)
            add(points, key_name(&row->key), OUTCOME_SKIP,
                "not judged: the newest runs do not have it");
        else
            add_judged(points, &row->key, row->cpu, row->judged,
                       textf("%s %s, with %zu steps in %zu runs%s", value_text(row->level),
                             or_else(row->unit, ""), row->changes.count, row->points.count,
                             marks_of(row->unverified, row->basis, row->on_top_of != NULL)));
    }
}

static void add_checks(struct test_points *points, const struct result *result)
{
    static const enum outcome of_effect[] = {
        OUTCOME_SKIP, OUTCOME_SKIP, [EFFECT_ABSENT] = OUTCOME_FAIL, [EFFECT_SHOWN] = OUTCOME_PASS};

    for (size_t i = 0; result->kind == KIND_VERIFY && i < result->findings->rows.count; i++) {
        const struct probe_row *found = result->findings->rows.items[i];
        add(points,
            textf("%s %s", or_else(found->row.key.mitigation, ""),
                  or_else(found->row.variant.route, probe_names[found->row.finding.probe])),
            of_effect[found->row.finding.effect],
            or_else(found->row.reason,
                    textf("the effect is %s", effect_names[found->row.finding.effect])));
    }
    for (size_t i = 0; result->kind == KIND_DOCTOR && i < result->diagnosis->self_test.count; i++) {
        const struct self_check *check = result->diagnosis->self_test.items[i];
        add(points, textf("%s: %s", or_else(check->group, ""), or_else(check->name, "")),
            check->outcome, check->detail);
    }
    for (size_t i = 0; result->kind == KIND_ISOLATION && i < result->isolation->rows.count; i++) {
        const struct bit_row *row = result->isolation->rows.items[i];
        enum outcome outcome = row->result == ISOLATION_PASS ? OUTCOME_PASS : OUTCOME_SKIP;
        add(points,
            textf("CPU %.0f %s %s", row->cpu, or_else(row->bit, ""),
                  direction_names[row->direction]),
            row->result == ISOLATION_LEAK ? OUTCOME_FAIL : outcome, row->reason);
    }
}

/* A # in a name would start a directive such as TODO, which hides a failure. */
static void write_text(FILE *out, const char *before, const char *text, bool is_name)
{
    fputs(before, out);
    while (*text) {
        if (is_name && (*text == '#' || *text == '\\'))
            fputc('\\', out);
        text += write_printable(out, text);
    }
}

bool render_tap(const struct result *result, FILE *out)
{
    SCOPED struct test_points points = {0};

    add_checks(&points, result);
    if (result->kind == KIND_COMPARE)
        add_comparison(&points, result->comparison);
    if (result->kind == KIND_TREND)
        add_trend(&points, result->trend);
    EACH(row, result->rows) {
        if (result_is(result, KIND_IS_MEASURED) || result->kind == KIND_FLEET)
            add_measured(&points, row);
    }
    if (!points.count)
        return false;
    fprintf(out, "TAP version 13\n1..%zu", points.count);
    EACH(warning, result->warnings) {
        write_text(out, "\n# warning: ", warning, false);
    }
    EACH(point, points) {
        bool is_skipped = point.outcome != OUTCOME_PASS && point.outcome != OUTCOME_FAIL;
        write_text(
            out, textf("\n%sok %zu - ", point.outcome == OUTCOME_FAIL ? "not " : "", point_at + 1),
            point.name, true);
        if (point.comment || is_skipped)
            write_text(out, is_skipped ? " # SKIP " : "\n# ", or_else(point.comment, ""), false);
    }
    fputc('\n', out);
    return true;
}
