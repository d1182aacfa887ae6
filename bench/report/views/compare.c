/* `compare`: the changes, then what was left out, then how the hosts differ. */
#include "bench/report/views/costs.h"
#include "host-vmm/base/list.h"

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
    {0},
};

static const char *test_in_words(const json_t *row)
{
    if (text_is(row, "test", "yuen"))
        return "trimmed means of their launches, by Yuen's test";
    if (text_is(row, "test", "welch"))
        return "means, by Welch's test, as they are too few for a rank test";
    if (get_field(row, "test"))
        return "medians, and the Mann-Whitney test with its shift";
    return "too few for any test";
}

static const char *runs_in_words(const json_t *row, const char *side)
{
    double runs = get_number(row, intern("%s_runs", side));
    double boots = get_number(row, intern("%s_boots", side));
    if (boots < runs)
        return intern("%.0f %s from %.0f boot%s", runs, side, boots, boots > 1 ? "s" : "");
    return intern("%.0f %s", runs, side);
}

static void note_tests(struct document *document)
{
    struct index said = {0};
    FOR_EACH(row, record_rows(document->record)) {
        const char *line = intern("Runs: %s and %s; %s.", runs_in_words(row, "old"),
                                  runs_in_words(row, "new"), test_in_words(row));
        if (!index_repeats(&said, line))
            ADD_TEXT(document->notes, "%s", line);
    }
    index_free(&said);
    ADD_TEXT(document->notes,
             "Change is new minus old, with its 95%% interval. Verdicts "
             "are corrected for the number of rows, and ~ means indistinguishable.");
}

static void add_tables(struct document *document, const char *metric, json_t *rows)
{
    static const struct column costs[] = {TEXT("name", "row"),
                                          SIGNED_INTERVAL("cost_change", NULL),
                                          NUMBER("cost_old", "old"),
                                          NUMBER("cost_new", "new"),
                                          SIGNED_INTERVAL("cost_change", "change"),
                                          VERDICT("cost_verdict", "verdict"),
                                          {0}};
    const char *unit = same_text(metric, "cycles_ns") ? "ns" : "TSC cycles";
    FOR_EACH(row, rows) {
        if (text_is(row, "metric", "rate") && get_field(row, "unit"))
            SET_TEXT(row, "name", "%s, %s", get_text(row, "name"), get_text(row, "unit"));
        FOR_EACH(difference, get_field(row, "differences")) {
            annotate(row, as_text(difference));
        }
        annotate_kernel_barrier(row);
    }
    json_t *title = same_text(metric, "rate") ? json_string("Rate: higher is better")
                                              : new_text("Round trip, in %s", unit);
    document_add_table(document, title, columns, json_incref(rows));
    add_side_table(document, rows, costs, new_text("The mitigation's own cost, in %s", unit));
}

static const char *old_level(const json_t *row)
{
    char buffer[CELL_SIZE];
    const char *level = cell_text(row, &(struct column)NUMBER("old", ""), buffer);
    const char *unit = text_is(row, "metric", "rate") ? "/s" : "cycles";
    return intern("%s %s", level, or_else(get_text(row, "unit"), unit));
}

/* The cover letter's shape: the old side's level, and a column of percentages for each other. */
static void add_labelled_tables(struct document *document, const json_t *rows)
{
    const char *old = as_text(json_array_get(get_field(document->record, "labels"), 0));
    struct pivot levels = pivot_open("row"), costs = pivot_open("row");
    FOR_EACH(row, rows) {
        /* Held runs differ in just that, and share a line. */
        bool held = starts_with(as_text(json_array_get(get_field(row, "differences"), 0)), "held");
        const char *name = held ? row_subject(row) : get_text(row, "name");
        const char *label = get_text(row, "column");
        json_t *line = pivot_line(&levels, name);
        if (get_field(row, "on_top_of") && !get_field(line, "annotation"))
            annotate(line, "on top of the kernel's barrier");
        pivot_set(&levels, line, old, old_level(row));
        pivot_set(&levels, line, label, change_with_mark(row, "percent", "verdict"));
        FOR_EACH(difference, get_field(row, "differences")) {
            annotate(line, intern("%s: %s", label, as_text(difference)));
        }
        if (!get_field(row, "cost_change"))
            continue;
        line = pivot_line(&costs, name);
        pivot_set(&costs, line, old, intern("%.1f", get_number(row, "cost_old")));
        pivot_set(&costs, line, label, change_with_mark(row, "cost_change", "cost_verdict"));
    }
    pivot_close(&levels, document, intern("Change against %s, in percent", old));
    pivot_close(&costs, document, intern("Change in the mitigation's own cost against %s", old));
    ADD_TEXT(document->notes, "%s", MARKS_EXPLAINED);
}

static bool is_labelled(const json_t *record)
{
    const json_t *labels = get_field(record, "labels");
    return labels &&
           !(json_array_size(labels) == 2 && same_text(as_text(json_array_get(labels, 1)), "new"));
}

/* With several columns, each of these says which it belongs to. */
static json_t *name_in_column(const json_t *record, const json_t *item, const char *name)
{
    if (json_array_size(get_field(record, "labels")) > 2)
        return new_text("%s: %s", get_text(item, "column"), name);
    return new_text("%s", name);
}

static void build(struct document *document)
{
    static const struct column unmatched[] = {TEXT("name", "row"),
                                              TEXT("only_in", "measured in"),
                                              TEXT("other_side", "on the other side"),
                                              {0}};
    static const struct column differences[] = {
        TEXT("name", "setting"), PROSE("both", "old -> new"), {0}};
    const json_t *record = document->record;
    json_t *rows = named_rows(record_rows(record)), *metrics = rows_grouped(rows, "metric"),
           *left = named_rows(get_field(record, "unmatched")), *changes = json_array(), *group;
    const char *metric;
    if (is_labelled(record)) {
        add_labelled_tables(document, rows);
    } else {
        json_object_foreach(metrics, metric, group) {
            add_tables(document, metric, group);
        }
    }
    FOR_EACH(item, left) {
        json_object_set_new(item, "name", name_in_column(record, item, get_text(item, "name")));
    }
    add_side_table(document, left, unmatched, json_string("Unmatched rows"));
    FOR_EACH(item, get_field(record, "host_differences")) {
        json_array_append_new(
            changes,
            json_pack("{so so}", "name", name_in_column(record, item, get_text(item, "name")),
                      "both", new_text("%s -> %s", get_text(item, "old"), get_text(item, "new"))));
    }
    add_side_table(document, changes, differences, json_string("Differences in host state"));
    if (!json_array_size(changes))
        ADD_TEXT(document->notes, "%s",
                 get_field(record, "host_in_common.kernel")
                     ? "The recorded host state is the same on both sides."
                     : "These files record no host state.");
    note_tests(document);
    note_rows_without_vm(document);
    note_rows(document);
    json_decref(rows);
    json_decref(metrics);
    json_decref(left);
    json_decref(changes);
}

VIEW(compare, "compare", "exitbench: old against new", columns + 1, build);
