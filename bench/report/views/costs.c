/* The tables and notes that every view of measured costs has. */
#include "bench/report/views/costs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/result/metric.h"
#include "host-vmm/base/list.h"

const struct chart cost_chart = {"cost", "Cost in cycles"};

static void drop_differences(json_t *row)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (metrics[metric].traits & METRIC_DIFFERENCE)
            json_object_del(row, metrics[metric].name);
    json_object_del(row, "verdict");
}

static void show_split(json_t *row)
{
    static const struct column cost = SIGNED_INTERVAL("cost", "");
    const char *modes = NULL;
    FOR_EACH(mode, get_field(row, "split")) {
        char buffer[CELL_SIZE];
        modes =
            intern("%s %.0f%% at %s", modes ? intern("%s and", modes) : "launches split in two:",
                   100 * get_number(mode, "share"), cell_text(mode, &cost, buffer));
    }
    if (!modes)
        return;
    drop_differences(row);
    SET_TEXT(row, "cost", "split");
    annotate(row, modes);
}

void annotate_kernel_barrier(json_t *row)
{
    bool is_barrier = text_is(row, "mitigation", "ibpb") || text_is(row, "mitigation", "auto");

    if (!get_field(row, "on_top_of"))
        return;
    if (text_is(row, "mitigation", "none"))
        annotate(row, intern("includes the kernel's %s", get_text(row, "on_top_of")));
    else
        annotate(row, is_barrier ? "on top of the kernel's barrier, and not the cost of that one"
                                 : "on top of the kernel's barrier");
}

void add_table_without_barrier(struct document *document, const json_t *rows)
{
    static const struct column columns[] = {
        TEXT("name", "row"),
        SIGNED_INTERVAL("without_kernel_barrier.at_least", "at least"),
        SIGNED_INTERVAL("without_kernel_barrier.estimate", "estimate"),
        SIGNED_INTERVAL("measured", "measured"),
        {0}};
    json_t *named = named_rows(rows);
    size_t tables = document->table_count;
    bool mitigated = false;

    FOR_EACH(row, named) {
        mitigated |= get_field(row, "on_top_of") != NULL;
        if (!get_field(row, "on_top_of"))
            json_object_set(row, "measured", get_field(row, "cost"));
        if (get_flag(row, "unverified"))
            SET_TEXT(row, "name", "%s*", get_text(row, "name"));
    }
    add_side_table(
        document, named, columns,
        json_string(mitigated
                        ? "Cost without the kernel's barrier"
                        : "The estimate for mitigated hosts, against the cost measured here"));
    if (document->table_count > tables)
        document->tables[tables].footer = "'at least' is the cost on a cancelled exit; an estimate "
                                          "adds what is induced on an in-kernel one";
    json_decref(named);
}

json_t *cost_rows(const json_t *rows)
{

    json_t *shown = json_array();
    FOR_EACH(row, rows) {
        json_t *copy = json_copy(row);
        if (text_is(row, "mitigation", "none"))
            drop_differences(copy);
        show_split(copy);
        annotate_kernel_barrier(copy);
        if (get_flag(row, "unverified") && row_is_ok(row))
            SET_TEXT(copy, "mitigation", "%s*", get_text(row, "mitigation"));
        json_array_append_new(shown, copy);
    }
    return shown;
}

bool is_without_vm(const json_t *row)
{
    return text_is(row, "site", "vmm") &&
           (text_is(row, "reach", "none") || text_is(row, "reach", "syscall"));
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

void annotate(json_t *row, const char *text)
{
    const char *annotation = get_text(row, "annotation");
    remark(&annotation, "%s", text);
    SET_TEXT(row, "annotation", "%s", annotation);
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

struct table *add_table_of_ok(struct document *document, json_t *title,
                              const struct column *columns, const json_t *rows)
{
    json_t *shown = json_array(), *by_status = rows_grouped(rows, "status"), *group;
    const char *status, *footer = NULL;
    FOR_EACH(row, rows) {
        if (!row_excuse(row))
            json_array_append(shown, row);
    }
    json_object_foreach(by_status, status, group) {
        char names[2048] = "";
        FOR_EACH(row, group) {
            APPEND(names, ", ", "%s", or_else(get_text(row, "name"), get_text(row, "mitigation")));
        }
        if (row_excuse(json_array_get(group, 0)))
            remark(&footer, "%s: %s", status, names);
    }
    json_decref(by_status);
    struct table *table = document_add_table(document, title, columns, shown);
    table->footer = footer;
    return table;
}

/* A row whose control is not none follows a line for that control, so that the columns add up. */
static json_t *with_controls(const json_t *rows)
{
    json_t *lines = json_array();
    const char *last = NULL;
    FOR_EACH(row, rows) {
        const char *control = get_field(row, "control_cycles") ? get_text(row, "control") : NULL;
        if (control && !same_text(control, last)) {
            const char *name = strchr(control, ' ') || get_field(row, "route")
                                   ? intern("%s control", get_text(row, "mitigation"))
                                   : control;
            json_array_append_new(lines, json_pack("{so sO}", "mitigation", new_text("%s", name),
                                                   "cycles", get_field(row, "control_cycles")));
        }
        last = get_field(row, "route") ? NULL : control;
        json_array_append(lines, row);
    }
    return lines;
}

static void add_states_table(struct document *document, const json_t *rows)
{
    static const struct column columns[] = {TEXT("mitigation", "mitigation"),
                                            SIGNED_INTERVAL("cost_core", NULL),
                                            SIGNED_INTERVAL("states.alone.cost", "core alone"),
                                            SIGNED_INTERVAL("states.shared.cost", "core shared"),
                                            SIGNED_INTERVAL("cost_core", "in core cycles"),
                                            {0}};
    const json_t *first = json_array_get(rows, 0);
    double alone = 100 * get_number(first, "states.alone.share");
    if (isnan(alone))
        add_side_table(document, rows, columns, json_string("Cost in the core's own cycles"));
    else
        add_side_table(
            document, rows, columns,
            new_text("Cost by state: the core was alone in %.0f%% of rounds and shared in %.0f%%",
                     alone, 100 - alone));
}

static void add_counter_tables(struct document *document, const json_t *rows)
{
    static const struct column columns[] = {TEXT("mitigation", "mitigation"),
                                            INTERVAL("per_exit", "per exit"),
                                            SIGNED_INTERVAL("change", "against its control"),
                                            {0}};
    const char *name;
    json_t *unused;
    json_object_foreach(get_field(json_array_get(rows, 0), "counters"), name, unused) {
        json_t *lines = json_array();
        FOR_EACH(row, rows) {
            json_t *line = json_pack("{sO}", "mitigation", get_field(row, "mitigation"));
            json_object_update(line, json_object_get(get_field(row, "counters"), name));
            if (text_is(row, "mitigation", "none"))
                json_object_del(line, "change");
            json_array_append_new(lines, line);
        }
        add_side_table(document, lines, columns, new_text("Counter %s", name));
        json_decref(lines);
    }
}

void add_cost_tables(struct document *document, const char *title, const struct column *columns,
                     const json_t *group)
{
    json_t *rows = cost_rows(group), *lines = with_controls(rows);
    bool alone = text_is(json_array_get(group, 0), "state", "alone");
    json_t *heading = new_text("%s%s", title, alone ? ", with the core alone" : "");
    add_table_of_ok(document, heading, columns, lines)->chart = &cost_chart;
    /* What is said beside a row stands in its main table alone. */
    json_decref(rows);
    rows = cost_rows(group);
    FOR_EACH(row, rows) {
        json_object_del(row, "annotation");
    }
    add_states_table(document, rows);
    add_counter_tables(document, rows);
    add_versus_table(document, rows);
    json_decref(lines);
    json_decref(rows);
}

static void note_method(struct document *document)
{
    const json_t *record = document->record;
    bool has_reach = false, state_unknown = false;
    FOR_EACH(row, record_rows(record)) {
        has_reach |= get_field(row, "detectable") != NULL;
        state_unknown |= text_is(row, "state", "unknown");
    }
    if (get_field(record, "method.interval_basis"))
        ADD_TEXT(document->notes,
                 "Intervals are 95%%, across %s. A verdict of ~ means indistinguishable from the "
                 "control%s.",
                 get_text(record, "method.interval_basis"),
                 has_reach ? ", where a difference of the size beside it would have been found"
                           : "");
    if (state_unknown && !get_flag(record, "functional_only") && text_is(record, "kind", "measure"))
        ADD_TEXT(document->notes,
                 "The states of this core cannot be told apart, so the figures are "
                 "those of all rounds.");
}

void note_rows_without_vm(struct document *document)
{
    struct texts exits = {0};

    FOR_EACH(row, record_rows(document->record)) {
        if (is_without_vm(row))
            texts_add_once(&exits, get_text(row, "exit"));
    }
    if (exits.count)
        ADD_TEXT(document->notes,
                 "%s: this is no VM exit. What ran just before a sequence changes its cost, by up "
                 "to 2.5 times.",
                 texts_join(&exits, ", "));
    free(exits.items);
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
    note_method(document);
    note_rows_without_vm(document);
    if (iterations > 0 && isfinite(user_exits + runs))
        ADD_TEXT(document->notes,
                 "Counted: %.0f iterations, %.0f userspace exits, %.0f mitigation runs.",
                 iterations, user_exits, runs);
    note_rows(document);
}
