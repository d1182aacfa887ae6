/*
 * The Test Anything Protocol, version 13. The list is flat, since prove ignores a failed subtest,
 * and figures stand on comment lines, since some parsers take a whole line for the test's name.
 */
#include "bench/report/view.h"

void add_test(struct test_points *points, const char *name, enum outcome outcome,
              const char *comment)
{
    PUSH(*points, ((struct test_point){name, outcome, comment}));
}

const char *marks_of(bool unverified, enum basis basis, bool on_top)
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
        add_test(points, key_name(&row->key),
                 row->status == ROW_FAILED ? OUTCOME_FAIL : OUTCOME_SKIP, row->reason);
    else
        add_test(points, key_name(&row->key), OUTCOME_PASS,
                 textf("%s%s%s%s", figure,
                       state ? textf(", with the core %s", state_names[state]) : "",
                       marks_of(row->variant.unverified, row->quoted.basis, quoted_on_top(row)),
                       row->finding.effect == EFFECT_ABSENT ? "; its effect is absent" : ""));
}

bool render_tap(const struct result *result, FILE *out)
{
    SCOPED(test_points) points = {0};

    if (view_of(result)->add_tests)
        view_of(result)->add_tests(&points, result);
    EACH(row, result->rows) {
        if (result_is(result, KIND_IS_MEASURED | KIND_IS_POOLED))
            add_measured(&points, row);
    }
    if (!points.count)
        return false;
    fprintf(out, "TAP version 13\n1..%zu", points.count);
    EACH(warning, result->warnings) {
        write_escaped(out, "\n# warning: ", warning, "", 0);
    }
    EACH_AT(point_at, point, points) {
        bool is_skipped = point.outcome != OUTCOME_PASS && point.outcome != OUTCOME_FAIL;
        fprintf(out, "\n%sok %zu", point.outcome == OUTCOME_FAIL ? "not " : "", point_at + 1);
        /* A # in a name would start a directive such as TODO, which hides a failure. */
        write_escaped(out, " - ", point.name, "#\\", '\\');
        if (point.comment || is_skipped)
            write_escaped(out, is_skipped ? " # SKIP " : "\n# ", or_else(point.comment, ""), "", 0);
    }
    fputc('\n', out);
    return true;
}
