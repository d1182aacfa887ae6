/* `compare`: the changes, then what was left out, then how the hosts differ. */
#include <math.h>

#include "bench/report/views/costs.h"
#include "bench/result/comparison.h"

static const struct column columns[] = {
    TEXT("name", "row"),
    TEXT("workload", NULL),
    TEXT("exit", NULL),
    TEXT("mitigation", NULL),
    TEXT("site", NULL),
    TEXT("metric", NULL),
    NUMBER("old", "old"),
    NUMBER("new", "new"),
    SIGNED_INTERVAL("change", "change"),
    SIGNED_VALUE("percent", "%"),
    VERDICT("verdict", "verdict"),
    VALUE("cost_change", NULL),
    NUMBER("old_runs", NULL),
    NUMBER("new_runs", NULL),
    TEXT("test", NULL),
    NUMBER("p", NULL),
    TEXT("regression", NULL),
    TEXT("unverified", NULL),
    TEXT("note", NULL),
    CONTEXT,
    NUMBER("cost_old", NULL),
    NUMBER("cost_new", NULL),
    TEXT("cost_verdict", NULL),
    TEXT("differences", NULL),
    TEXT("unit", NULL),
    TEXT("column", NULL),
    NUMBER("old_boots", NULL),
    NUMBER("new_boots", NULL),
    TEXT("state", NULL),
    TEXT("on_top_of", NULL),
    TEXT("reach", NULL),
    TEXT("cpu", NULL),
    TEXT("gate", "gate"),
    TEXT("gate_reason", NULL),
    VALUE("cost_core_change", NULL),
    {0},
};

static const char *runs_in_words(double runs, double boots, const char *side)
{
    if (boots < runs)
        return intern("%.0f %s from %.0f boot%s", runs, side, boots, boots > 1 ? "s" : "");
    return intern("%s %s", count_text(runs), side);
}

static void add_notes(struct document *document, const struct comparison *comparison)
{
    static const char *const tests[] = {
        [TEST_NONE] = "too few for any test",
        [TEST_YUEN] = "trimmed means of their launches, by Yuen's test",
        [TEST_WELCH] = "means, by Welch's test, as they are too few for a rank test",
        [TEST_PREDICTION] = "means, and the prediction interval of the side with more runs",
        [TEST_RANKS] = "medians, and the Mann-Whitney test with its shift",
    };
    const char *old = side_label(comparison, SIDE_OLD, NULL);
    const char *new = comparison->labels.count == 2 ? comparison->labels.items[1] : "new";
    SCOPED_INDEX struct index said = {0};
    SCOPED struct texts without_vm = {0};

    EACH(row, comparison->rows) {
        const char *line =
            intern("Runs: %s and %s; %s.", runs_in_words(row->old_runs, row->old_boots, old),
                   runs_in_words(row->new_runs, row->new_boots, or_else(row->column, new)),
                   tests[row->main.test_kind]);
        if (!index_repeats(&said, line))
            ADD_NOTE(document, "%s", line);
        list_exit_without_vm(&without_vm, &row->key);
        note_row(document, &(struct row){.key = row->key,
                                         .note = row->note,
                                         .variant.unverified = row->unverified});
    }
    ADD_NOTE(document,
             "Change is %s minus %s, with an interval that is 95%% for all rows together. A "
             "verdict of ~ means that the interval holds 0, where a change of the size beside it "
             "would have been found.",
             comparison->labels.count > 2 ? "each side" : new, old);
    note_exits_without_vm(document, &without_vm);
}

static bool is_rate(const struct change_row *row)
{
    return same_text(row->metric, metrics[RATE].name);
}

/* People see the unit in which it was judged. */
static void show_in_core_cycles(struct change *change)
{
    if (isnan(change->old_core))
        return;
    change->test.detectable *= (change->shift_core.high - change->shift_core.low) /
                               (change->shift.high - change->shift.low);
    change->old = change->old_core;
    change->new = change->new_core;
    change->shift = change->shift_core;
}

static const char *unit_of(const struct change_row *row, const struct change *change)
{
    if (isfinite(change->old_core))
        return "core cycles";
    return same_text(row->metric, metrics[CYCLES_NS].name) ? "ns" : "TSC cycles";
}

static void add_change_line(struct table *table, const struct change_row *row)
{
    const char *name = key_name(&row->key);
    struct change_row shown = *row;

    show_in_core_cycles(&shown.main);
    show_in_core_cycles(&shown.cost);
    json_t *line = add_line(table, &change_row_schema, &shown,
                            is_rate(row) && row->unit ? intern("%s, %s", name, row->unit) : name);

    annotate(line, row->cpu);
    EACH(difference, row->differences) {
        annotate(line, difference);
    }
    annotate(line, barrier_annotation(row->key.mitigation, row->on_top_of));
}

static void add_tables(struct document *document, const struct group *rows)
{
    static const struct column costs[] = {TEXT("name", "row"),
                                          SIGNED_INTERVAL("cost_change", NULL),
                                          NUMBER("cost_old", "old"),
                                          NUMBER("cost_new", "new"),
                                          SIGNED_INTERVAL("cost_change", "change"),
                                          VERDICT("cost_verdict", "verdict"),
                                          {0}};
    const struct change_row *first = rows->items[0];
    struct table *whole =
        add_table(document, columns,
                  is_rate(first) ? "Rate: higher is better"
                                 : intern("Round trip, in %s", unit_of(first, &first->main)));
    struct table *own = add_optional_table(
        document, costs,
        intern("The mitigation's own cost, in %s",
               unit_of(first, isnan(first->cost.old) ? &first->main : &first->cost)));

    EACH_OF(struct change_row, row, rows) {
        add_change_line(whole, row);
        add_change_line(own, row);
    }
}

static const char *old_level(const struct change_row *row)
{
    double old = row->main.old;
    const char *level =
        is_rate(row) && row->unit ? with_prefix(old, old, false) : number_text(old, old, false);

    return intern("%s %s", level, or_else(row->unit, is_rate(row) ? "/s" : "cycles"));
}

/* The cover letter's shape: the old side's level, and a column of percentages for each other. */
static void add_labelled_tables(struct document *document, const struct comparison *comparison)
{
    const char *old = side_label(comparison, SIDE_OLD, NULL);
    struct table *levels = add_pivot(document, "row", intern("Change against %s, in percent", old));
    struct table *costs =
        add_pivot(document, "row", intern("Change in the mitigation's own cost against %s", old));

    EACH(row, comparison->rows) {
        /* Held runs differ in just that, and share a line. */
        const char *name = row->held ? key_subject(&row->key) : key_name(&row->key);
        const char *label = side_label(comparison, SIDE_NEW, row->column);
        if (row->cpu)
            name = intern("%s on %s", name, row->cpu);
        json_t *line = pivot_line(levels, name);
        if (row->on_top_of && !get_field(line, "annotation"))
            annotate(line, "on top of the kernel's barrier");
        pivot_set(levels, line, old, old_level(row));
        pivot_set(levels, line, label, change_with_mark(row->main.percent, row->main.test.verdict));
        EACH(difference, row->differences) {
            annotate(line, intern("%s: %s", label, difference));
        }
        if (isnan(row->cost.shift.value))
            continue;
        line = pivot_line(costs, name);
        pivot_set(costs, line, old, intern("%.1f", row->cost.old));
        pivot_set(costs, line, label, change_with_mark(row->cost.shift, row->cost.test.verdict));
    }
    ADD_NOTE(document, "%s", MARKS_EXPLAINED);
}

/* With several columns, each of these says which it belongs to. */
static const char *name_in_column(const struct comparison *comparison, const char *column,
                                  const char *name)
{
    return comparison->labels.count > 2 ? intern("%s: %s", or_else(column, ""), name) : name;
}

static void add_what_differs(struct document *document, const struct comparison *comparison)
{
    static const struct column unmatched[] = {TEXT("name", "row"),
                                              TEXT("only_in", "measured in"),
                                              TEXT("other_side", "on the other side"),
                                              TEXT("gate", "gate"),
                                              {0}};
    const char *sides = comparison->labels.count == 2
                            ? texts_join(&comparison->labels, " -> ")
                            : intern("%s -> new", side_label(comparison, SIDE_OLD, NULL));
    const struct column differences[] = {TEXT("name", "setting"), PROSE("both", sides), {0}};
    struct table *table = add_optional_table(document, unmatched, "Unmatched rows");

    EACH(row, comparison->unmatched) {
        json_t *line = add_line(table, &unmatched_schema, row,
                                name_in_column(comparison, row->column, key_name(&row->key)));
        SET_TEXT(line, "only_in", "%s", side_label(comparison, row->only_in, row->column));
        annotate(line, row->cpu);
    }
    table = add_optional_table(document, differences, "Differences in host state");
    EACH(item, comparison->host_differences) {
        json_t *line = add_line(table, NULL, NULL,
                                name_in_column(comparison, item->column, or_else(item->name, "")));
        SET_TEXT(line, "both", "%s -> %s", or_else(item->old, ""), or_else(item->new, ""));
    }
    if (!comparison->host_differences.count)
        ADD_NOTE(document, "%s",
                 property_find(&comparison->host_in_common, "kernel")
                     ? "The recorded host state is the same on both sides."
                     : "These files record no host state.");
}

static void build(struct document *document, const struct result *result)
{
    const struct comparison *comparison = result->comparison;
    bool is_labelled =
        comparison->labels.count && !same_text(texts_join(&comparison->labels, ","), "old,new");
    SCOPED_GROUPS struct groups by_metric = {0};

    if (is_labelled)
        add_labelled_tables(document, comparison);
    EACH(row, comparison->rows) {
        if (!is_labelled)
            groups_add(&by_metric,
                       intern("%s %s %s", or_else(row->metric, ""), unit_of(row, &row->main),
                              unit_of(row, isnan(row->cost.old) ? &row->main : &row->cost)),
                       row);
    }
    EACH(rows, by_metric) {
        add_tables(document, rows);
    }
    size_t slower = 0, faster = 0;
    EACH(row, comparison->rows) {
        slower +=
            row->main.test.verdict == VERDICT_SLOWER || row->cost.test.verdict == VERDICT_SLOWER;
        faster +=
            row->main.test.verdict == VERDICT_FASTER || row->cost.test.verdict == VERDICT_FASTER;
    }
    document->conclusion = intern("Rows that were shown to be slower: %zu of %zu. Faster: %zu.",
                                  slower, comparison->rows.count, faster);
    EACH(row, comparison->rows) {
        conclude_gate(document, row->judged);
    }
    EACH(row, comparison->unmatched) {
        conclude_gate(document, row->judged);
    }
    add_what_differs(document, comparison);
    add_notes(document, comparison);
}

VIEW(compare, KIND_COMPARE, "exitbench: old against new", columns + 1, build);
