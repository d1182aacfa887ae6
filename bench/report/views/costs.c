/* The tables and notes that every view of measured costs has. */
#include "bench/report/views/costs.h"

#include <math.h>
#include <string.h>

const struct chart cost_chart = {"cost", "Cost in cycles"};

struct groups rows_by_subject(const struct result *result)
{
    struct groups groups = {0};

    EACH(row, result->rows) {
        groups_add(&groups, key_subject(&row->key), row);
    }
    return groups;
}

const char *key_name(const struct row_key *key)
{
    const char *site = same_text(key->site, "guest") ? " (guest)" : "";

    if (same_text(key->mitigation, "none"))
        return intern("%s%s", key_subject(key), site);
    return intern("%s %s%s", key_subject(key), or_else(key->mitigation, ""), site);
}

static const char *starred(const struct row *row, const char *name)
{
    return intern("%s%s", or_else(name, ""),
                  row->variant.unverified && row->status == ROW_OK ? "*" : "");
}

json_t *add_cost_line(struct table *table, const struct row *row, const char *name)
{
    json_t *line = add_line(table, &row_schema, row, name ? starred(row, name) : NULL);

    SET_TEXT(line, "mitigation", "%s", starred(row, row->key.mitigation));
    if (!row_is_baseline(row) && !row->split.count)
        return line;
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (metrics[metric].traits & METRIC_DIFFERENCE)
            json_object_del(line, metrics[metric].name);
    json_object_del(line, "verdict");
    if (row->split.count)
        SET_TEXT(line, "cost", "split");
    return line;
}

const char *barrier_annotation(const char *mitigation, const char *on_top_of)
{
    if (!on_top_of)
        return NULL;
    if (same_text(mitigation, "none"))
        return intern("includes the kernel's %s", on_top_of);
    if (same_text(mitigation, "ibpb") || same_text(mitigation, "auto"))
        return "on top of the kernel's barrier, and not the cost of that one";
    return "on top of the kernel's barrier";
}

json_t *add_main_line(struct table *table, struct row *row, const char *name)
{
    SCOPED struct texts modes = {0};

    if (row->status > ROW_OK) {
        groups_add(&table->left_out, row_status_names[row->status],
                   (void *)or_else(name, or_else(row->key.mitigation, "")));
        return NULL;
    }
    json_t *line = add_cost_line(table, row, name);
    PUSH(table->measured, row);
    EACH(mode, row->split) {
        PUSH(modes, intern("%.0f%% at %s", 100 * mode->share, interval_text(mode->cost, true)));
    }
    if (modes.count)
        annotate(line, intern("launches split in two: %s", texts_join(&modes, " and ")));
    annotate(line, barrier_annotation(row->key.mitigation, row->on_top_of));
    return line;
}

void add_side_table(struct document *document, const struct column *columns, const char *title,
                    const struct group *rows)
{
    struct table *table = add_optional_table(document, columns, title);

    EACH_OF(struct row, row, rows) {
        add_cost_line(table, row, NULL);
    }
}

void add_table_without_barrier(struct document *document, const struct group *rows)
{
    static const struct column columns[] = {
        TEXT("name", "row"),
        SIGNED_INTERVAL("without_kernel_barrier.at_least", "at least"),
        SIGNED_INTERVAL("without_kernel_barrier.estimate", "estimate"),
        SIGNED_INTERVAL("cost", "measured"),
        {0}};
    struct table *table = add_optional_table(
        document, columns, "The estimate for mitigated hosts, against the cost measured here");

    table->footer = "'at least' is the cost on a cancelled exit; an estimate adds what is induced "
                    "on an in-kernel one";
    EACH_OF(struct row, row, rows) {
        json_t *line = add_line(table, &row_schema, row, starred(row, key_name(&row->key)));
        if (!row->on_top_of)
            continue;
        table->title = "Cost without the kernel's barrier";
        json_object_del(line, "cost");
    }
}

void add_versus_table(struct document *document, const struct group *rows)
{
    static const struct column columns[] = {TEXT("mitigation", "mitigation"),
                                            SIGNED_INTERVAL("versus", "cycles"),
                                            VERDICT("versus.verdict", "verdict"),
                                            {0}};

    add_side_table(
        document, columns,
        intern("%s: cost against that of %s", rows->name, or_else(document->result->baseline, "")),
        rows);
}

static void add_states_table(struct document *document, const struct group *rows)
{
    static const struct column columns[] = {TEXT("mitigation", "mitigation"),
                                            SIGNED_INTERVAL("cost_core", NULL),
                                            SIGNED_INTERVAL("states.alone.cost", "core alone"),
                                            SIGNED_INTERVAL("states.shared.cost", "core shared"),
                                            SIGNED_INTERVAL("cost_core", "in core cycles"),
                                            {0}};
    const struct row *first = rows->items[0];
    double alone = 100 * first->states[STATE_ALONE].share;
    const char *title =
        intern("Cost by state: the core was alone in %.0f%% of rounds and shared in %.0f%%", alone,
               100 - alone);

    add_side_table(document, columns, isnan(alone) ? "Cost in the core's own cycles" : title, rows);
}

static void add_counter_table(struct document *document, const struct group *rows, const char *name)
{
    static const struct column columns[] = {TEXT("name", "mitigation"),
                                            INTERVAL("per_exit", "per exit"),
                                            SIGNED_INTERVAL("change", "against its control"),
                                            {0}};
    struct table *table = add_optional_table(document, columns, intern("Counter %s", name));

    EACH_OF(struct row, row, rows) {
        EACH(counter, row->counters) {
            if (!same_text(counter->name, name))
                continue;
            json_t *line =
                add_line(table, &counter_schema, counter, starred(row, row->key.mitigation));
            if (row_is_baseline(row))
                json_object_del(line, "change");
        }
    }
}

/* A row whose control is not none follows a line for that control, so that the columns add up. */
static void add_control_line(struct table *table, const struct row *row)
{
    bool has_no_name = strchr(row->control, ' ') || row->variant.route;
    json_t *line = add_line(table, NULL, NULL, NULL);

    SET_TEXT(line, "mitigation", "%s",
             has_no_name ? intern("%s control", starred(row, row->key.mitigation)) : row->control);
    set_number(line, "cycles", row->figures[CONTROL_CYCLES].value);
}

void add_cost_tables(struct document *document, const char *title, const struct column *columns,
                     const struct group *rows)
{
    const struct row *first = rows->items[0];
    struct table *table =
        add_table(document, columns,
                  intern("%s%s", title, first->state == ROW_ALONE ? ", with the core alone" : ""));
    const char *last_control = NULL;

    table->chart = &cost_chart;
    EACH_OF(struct row, row, rows) {
        const char *control = row_has(row, CONTROL_CYCLES) ? row->control : NULL;
        if (control && !same_text(control, last_control))
            add_control_line(table, row);
        last_control = row->variant.route ? NULL : control;
        add_main_line(table, row, NULL);
    }
    add_states_table(document, rows);
    EACH(counter, first->counters) {
        add_counter_table(document, rows, counter->name);
    }
    add_versus_table(document, rows);
}

bool is_in_process(const struct row_key *key)
{
    return same_text(key->site, "vmm") && key_is_without_vm(key);
}

void list_exit_without_vm(struct texts *exits, const struct row_key *key)
{
    if (is_in_process(key))
        texts_add_once(exits, or_else(key->exit, ""));
}

void note_exits_without_vm(struct document *document, const struct texts *exits)
{
    if (exits->count)
        ADD_NOTE(document,
                 "%s: this is no VM exit. What ran just before a sequence changes its cost, by up "
                 "to 2.5 times.",
                 texts_join(exits, ", "));
}

void add_cost_notes(struct document *document)
{
    const struct result *result = document->result;
    double iterations = 0, user_exits = 0, runs = 0;
    bool has_reach = false, state_unknown = false;
    SCOPED struct texts without_vm = {0};

    EACH(row, result->rows) {
        has_reach |= isfinite(row->test.detectable);
        state_unknown |= row->state == ROW_STATE_UNKNOWN;
        list_exit_without_vm(&without_vm, &row->key);
        note_row(document, row);
        if (row->status != ROW_OK)
            continue;
        iterations += row->counts.iterations;
        user_exits += row->counts.user_exits;
        runs += row->counts.mitigation_runs;
    }
    if (result->method.interval_basis)
        ADD_NOTE(document,
                 "Intervals are 95%%, across %s. A verdict of ~ means indistinguishable from the "
                 "control%s.",
                 result->method.interval_basis,
                 has_reach ? ", where a difference of the size beside it would have been found"
                           : "");
    if (state_unknown && result->functional_only != FLAG_YES && result->kind == KIND_MEASURE)
        ADD_NOTE(document, "The states of this core cannot be told apart, so the figures are those "
                           "of all rounds.");
    note_exits_without_vm(document, &without_vm);
    if (iterations > 0 && isfinite(user_exits + runs))
        ADD_NOTE(document, "Counted: %.0f iterations, %.0f userspace exits, %.0f mitigation runs.",
                 iterations, user_exits, runs);
}
