/* The result of `measure`, and bare metal's: a table for each exit. */
#include "bench/report/views/costs.h"

#include <math.h>

#include "bench/result/metric.h"

static const struct column columns[] = {
    COST_IDENTITY,
    COST_FIGURES,
    VERDICT("verdict", "verdict"),
    NUMBER("distribution.mean", NULL),
    NUMBER("distribution.p50", NULL),
    NUMBER("distribution.p99", NULL),
    VALUE("verw_saving", NULL),
    VALUE("break_even", NULL),
    COST_EVIDENCE,
    {0},
};

static void drop_differences(json_t *row)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (metrics[metric].traits & METRIC_DIFFERENCE)
            json_object_del(row, metrics[metric].name);
    json_object_del(row, "verdict");
}

json_t *cost_rows(const json_t *rows)
{

    json_t *shown = json_array();
    FOR_EACH(row, rows) {
        json_t *copy = json_copy(row);
        if (text_is(row, "mitigation", "none"))
            drop_differences(copy);
        if (get_flag(row, "unverified") && row_is_ok(row))
            SET_TEXT(copy, "mitigation", "%s*", get_text(row, "mitigation"));
        json_array_append_new(shown, copy);
    }
    return shown;
}

json_t *named_rows(const json_t *rows)
{
    json_t *named = json_array();
    FOR_EACH(row, rows) {
        json_t *copy = json_copy(row);
        bool plain = text_is(row, "mitigation", "none");
        SET_TEXT(copy, "name", "%s%s%s%s", row_subject(row), plain ? "" : " ",
                 plain ? "" : get_text(row, "mitigation"),
                 text_is(row, "site", "guest") ? " (guest)" : "");
        json_array_append_new(named, copy);
    }
    return named;
}

void add_aside(json_t *row, const char *text)
{
    const char *aside = get_text(row, "aside");
    remark(&aside, "%s", text);
    SET_TEXT(row, "aside", "%s", aside);
}

void add_side_table(struct document *document, const json_t *rows, const struct column *wanted,
                    json_t *title)
{
    json_t *found = rows_having(rows, wanted[1].path);
    if (json_array_size(found))
        document_add_table(document, json_incref(title), wanted, json_incref(found));
    json_decref(found);
    json_decref(title);
}

void add_versus_table(struct document *document, const json_t *rows)
{
    static const struct column versus[] = {TEXT("mitigation", "mitigation"),
                                           SIGNED_INTERVAL("versus", "cycles"),
                                           VERDICT("versus.verdict", "verdict"),
                                           {0}};
    add_side_table(document, rows, versus,
                   new_text("%s: cost against that of %s", row_subject(json_array_get(rows, 0)),
                            get_text(document->record, "baseline")));
}

void add_cost_notes(struct document *document)
{
    const json_t *record = document->record;
    double iterations = 0, user_exits = 0, runs = 0;
    FOR_EACH(row, record_rows(record)) {
        if (row_is_ok(row)) {
            iterations += get_number(row, "counts.iterations");
            user_exits += get_number(row, "counts.user_exits");
            runs += get_number(row, "counts.mitigation_runs");
        }
    }
    if (get_field(record, "method.interval_basis"))
        ADD_TEXT(document->notes,
                 "Intervals are 95%%, across %s. A verdict of ~ means indistinguishable from the "
                 "control.",
                 get_text(record, "method.interval_basis"));
    if (iterations > 0 && isfinite(user_exits + runs))
        ADD_TEXT(document->notes,
                 "Counted: %.0f iterations, %.0f userspace exits, %.0f mitigation runs.",
                 iterations, user_exits, runs);
    note_rows(document);
}

static void build(struct document *document)
{
    static const struct column toggle[] = {TEXT("mitigation", "mitigation"),
                                           SIGNED_INTERVAL("verw_saving", "saving per VERW"),
                                           INTERVAL("break_even", "break-even VERWs/exit"),
                                           {0}};
    json_t *groups = rows_grouped(record_rows(document->record), "exit"), *group;
    const char *exit;
    json_object_foreach(groups, exit, group) {
        json_t *rows = cost_rows(group);
        document_add_table(
            document,
            new_text("Exit %s, site %s", exit, get_text(json_array_get(group, 0), "site")), columns,
            rows)
            ->charted = true;
        add_versus_table(document, rows);
        add_side_table(document, rows, toggle, new_text("%s: when the toggle pays", exit));
    }
    json_decref(groups);
    add_cost_notes(document);
}

VIEW(measure, "measure", "exitbench: cost per VM exit, in TSC cycles", columns, build);
VIEW(standalone, "standalone", "exitbench: cost of each sequence with no VMM, in TSC cycles",
     columns, build);
