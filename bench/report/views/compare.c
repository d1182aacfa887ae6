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
    double runs = get_number(row, keep("%s_runs", side));
    double boots = get_number(row, keep("%s_boots", side));
    if (boots < runs)
        return keep("%.0f %s from %.0f boot%s", runs, side, boots, boots > 1 ? "s" : "");
    return keep("%.0f %s", runs, side);
}

static void note_tests(struct document *document)
{
    struct index said = {0};
    FOR_EACH(row, record_rows(document->record)) {
        const char *line = keep("Runs: %s and %s; %s.", runs_in_words(row, "old"),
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
        FOR_EACH(difference, get_field(row, "differences")) {
            add_aside(row, as_text(difference));
        }
    }
    json_t *title = same_text(metric, "rate") ? json_string("Rate: higher is better")
                                              : new_text("Round trip, in %s", unit);
    document_add_table(document, title, columns, json_incref(rows));
    add_side_table(document, rows, costs, new_text("The mitigation's own cost, in %s", unit));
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
    json_object_foreach(metrics, metric, group) {
        add_tables(document, metric, group);
    }
    add_side_table(document, left, unmatched, json_string("Unmatched rows"));
    FOR_EACH(item, get_field(record, "host_differences")) {
        json_array_append_new(
            changes, json_pack("{ss so}", "name", get_text(item, "name"), "both",
                               new_text("%s -> %s", get_text(item, "old"), get_text(item, "new"))));
    }
    add_side_table(document, changes, differences, json_string("Differences in host state"));
    if (!json_array_size(changes))
        ADD_TEXT(document->notes, "%s",
                 get_field(record, "host_in_common.kernel")
                     ? "The recorded host state is the same on both sides."
                     : "These files record no host state.");
    note_tests(document);
    note_rows(document);
    json_decref(rows);
    json_decref(metrics);
    json_decref(left);
    json_decref(changes);
}

VIEW(compare, "compare", "exitbench: old against new", columns + 1, build);
