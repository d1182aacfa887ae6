/* `compare`: the changes, then what was left out, then how the hosts differ. */
#include "bench/report/views/costs.h"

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
    {0},
};

static void note_tests(struct document *document)
{
    json_t *said = json_object(), *unused;
    const char *text;
    FOR_EACH(row, record_rows(document->record)) {
        json_t *line = new_text(
            "Runs: %.0f old and %.0f new; %s.", get_number(row, "old_runs"),
            get_number(row, "new_runs"),
            text_is(row, "test", "yuen") ? "trimmed means of their launches, by Yuen's test"
            : text_is(row, "test", "welch")
                ? "means, by Welch's test, as they are too few for a rank test"
            : get(row, "test") ? "medians, and the Mann-Whitney test with its shift"
                               : "too few for any test");
        json_object_set_new(said, as_text(line), json_true());
        json_decref(line);
    }
    json_object_foreach(said, text, unused) {
        ADD_TEXT(document->notes, "%s", text);
    }
    json_decref(said);
    ADD_TEXT(document->notes,
             "Change is new minus old, with its 95%% interval. Verdicts "
             "are corrected for the number of rows, and ~ means indistinguishable.");
}

static void build(struct document *document)
{
    static const struct column costs[] = {
        TEXT("name", "row"), SIGNED_INTERVAL("cost_change", "change"), {0}};
    static const struct column unmatched[] = {TEXT("name", "row"),
                                              TEXT("only_in", "measured in"),
                                              TEXT("other_side", "on the other side"),
                                              {0}};
    static const struct column differences[] = {
        TEXT("name", "setting"), PROSE("both", "old -> new"), {0}};
    const json_t *record = document->record;
    json_t *rows = named_rows(record_rows(record)), *metrics = rows_grouped(rows, "metric"),
           *left = named_rows(get(record, "unmatched")), *changes = json_array(), *group;
    const char *metric;
    json_object_foreach(metrics, metric, group) {
        document_add_table(document,
                           json_string(text_is(json_array_get(group, 0), "metric", "rate")
                                           ? "Rate: higher is better"
                                           : "Round trip, in TSC cycles"),
                           columns, json_incref(group));
    }
    add_side_table(document, rows, costs, json_string("The mitigation's own cost, in TSC cycles"));
    add_side_table(document, left, unmatched, json_string("Unmatched rows"));
    FOR_EACH(item, get(record, "host_differences")) {
        json_array_append_new(
            changes, json_pack("{ss so}", "name", get_text(item, "name"), "both",
                               new_text("%s -> %s", get_text(item, "old"), get_text(item, "new"))));
    }
    add_side_table(document, changes, differences, json_string("Differences in host state"));
    if (!json_array_size(changes))
        ADD_TEXT(document->notes, "%s",
                 get(record, "host_in_common.kernel")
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
