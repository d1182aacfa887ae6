/* The tables and notes that every view of measured costs has. */
#include "bench/report/views/costs.h"
#include "bench/report/views/effects.h"
#include "bench/result/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ON_TOP "on top of the kernel's barrier"

const struct chart cost_chart = {"cost", "Cost in cycles", false};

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

const char *starred_name(const struct row *row, const char *name)
{
    return intern("%s%s", or_else(name, ""),
                  row->variant.unverified && row->status == ROW_OK ? "*" : "");
}

json_t *add_cost_line(struct table *table, const struct row *row, const char *name)
{
    json_t *line = add_line(table, &row_schema, row, name ? starred_name(row, name) : NULL);

    SET_TEXT(line, "mitigation", "%s", starred_name(row, row->key.mitigation));
    if (!row_is_baseline(row))
        return line;
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (metrics[metric].traits & METRIC_DIFFERENCE)
            json_object_del(line, metrics[metric].name);
    json_object_del(line, "verdict");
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
    return ON_TOP;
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
    set_margin(line, row->finding);
    if (row->finding.probe == PROBE_RETURNS && row->code.bytes)
        annotate(line, "this effect is on the return stack, and not on the branch history");
    EACH(mode, row->split) {
        PUSH(modes, intern("%.0f%% at %s", 100 * mode->share, interval_text(mode->cost, true)));
    }
    if (modes.count)
        annotate(line, intern("the launches fall into two groups, in TSC cycles: %s",
                              texts_join(&modes, " and ")));
    const char *barrier = barrier_annotation(row->key.mitigation, row->on_top_of);
    if (barrier && table->is_of_one_exit && !row_is_baseline(row))
        table->title =
            ends_with(table->title, ON_TOP) ? table->title : intern("%s, " ON_TOP, table->title);
    if (!table->is_of_one_exit || !same_text(barrier, ON_TOP))
        annotate(line, barrier);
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
        json_t *line = add_line(table, &row_schema, row, starred_name(row, key_name(&row->key)));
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
                                            TEXT("effect", "effect"),
                                            {0}};

    add_side_table(
        document, columns,
        intern("%s: cost against that of %s", rows->name, or_else(document->result->baseline, "")),
        rows);
}

static bool has_core_cycles(const struct row *row)
{
    return isfinite(
        fmax(row->states[STATE_ALL].cost_core.value, row->states[STATE_ALONE].cost_core.value));
}

static bool any_effect(const struct group *rows)
{
    EACH_OF(struct row, row, rows) {
        if (row->finding.effect)
            return true;
    }
    return false;
}

/* Each column is of one state, so it means the same in every run. */
static void add_main_table(struct document *document, const char *title, const struct group *rows)
{
    static const struct column by_state[] = {
        TEXT("mitigation", "mitigation"),
        SIGNED_INTERVAL("states.alone.cost_core", "core, alone"),
        SIGNED_INTERVAL("states.alone.cost", "TSC, alone"),
        SIGNED_INTERVAL("states.shared.cost_core", "core, shared"),
        VERDICT("verdict", "verdict"),
        TEXT("effect", "effect"),
        TEXT("margin", "margin"),
        {0}};
    static const struct column all_rounds[] = {
        TEXT("mitigation", "mitigation"),
        SIGNED_INTERVAL("states.all.cost_core", "core, all rounds"),
        SIGNED_INTERVAL("states.all.cost", "TSC, all rounds"),
        VERDICT("verdict", "verdict"),
        TEXT("effect", "effect"),
        TEXT("margin", "margin"),
        {0}};
    const struct row *first = rows->items[0];
    double alone = 100 * first->states[STATE_ALONE].share;
    bool has_effects = any_effect(rows);
    struct table *table = add_table(
        document, isnan(alone) ? all_rounds : by_state,
        intern("%s: cost in core cycles and %s", title, has_effects ? "effect" : "TSC cycles"));

    struct kernel_schedule schedule = kernel_schedule_of(&document->result->host.vulnerabilities);

    table->is_of_one_exit = true;
    if (isfinite(alone))
        table->footer = intern(
            "The core was alone in %.0f%% of rounds, and shared with its other thread in %.0f%%",
            alone, 100 - alone);
    EACH_OF(struct row, row, rows) {
        json_t *line =
            row_is_baseline(row) && row->status == ROW_OK ? NULL : add_main_line(table, row, NULL);
        uint32_t events = schedule.events[action_of_mitigation(row->key.mitigation)];
        if (line && events)
            annotate(line, intern("this kernel runs it on %s", events_in_words(events)));
        /* To make room. The table of parts has the cost in TSC cycles too. */
        if (line && has_effects && rows->count <= LONG_TABLE)
            json_object_del(get_field(line, "states.alone"), "cost");
        if (!line || row->state != ROW_SHARED)
            continue;
        json_object_del(get_field(line, "states"), "alone");
        annotate(line, "no figure with the core alone, as it was too seldom so");
    }
}

static void add_counter_table(struct document *document, const struct group *rows, const char *name)
{
    static const struct column columns[] = {TEXT("name", "mitigation"),
                                            INTERVAL("per_exit", "per exit"),
                                            SIGNED_INTERVAL("change", "against its control"),
                                            {0}};
    struct table *table = add_optional_table(
        document, columns,
        intern("Counter %s%s", name, ends_with(name, "-clock") ? ", in ns" : ""));

    EACH_OF(struct row, row, rows) {
        EACH(counter, row->counters) {
            if (!same_text(counter->name, name))
                continue;
            json_t *line =
                add_line(table, &counter_schema, counter, starred_name(row, row->key.mitigation));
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
             has_no_name ? intern("%s control", starred_name(row, row->key.mitigation))
                         : row->control);
    set_number(line, "cycles", row->figures[CONTROL_CYCLES].value);
}

/* Beside a main table it shows where the cost arises. Without one, it is the main table. */
static void add_parts_table(struct table *table, const struct group *rows, bool is_main)
{
    const char *last_control = NULL;

    table->chart = &cost_chart;
    EACH_OF(struct row, row, rows) {
        const char *control = row_has(row, CONTROL_CYCLES) ? row->control : NULL;
        if (control && !same_text(control, last_control))
            add_control_line(table, row);
        last_control = row->variant.route ? NULL : control;
        if (is_main || (row_is_baseline(row) && row->status == ROW_OK)) {
            add_main_line(table, row, NULL);
        } else if (row->status == ROW_OK) {
            json_object_del(add_cost_line(table, row, NULL), "verdict");
            PUSH(table->measured, row);
        }
    }
}

int rows_cheapest_first(const void *a, const void *b)
{
    const struct row *first = *(struct row *const *)a, *second = *(struct row *const *)b;
    double x = row_is_baseline(first) ? -INFINITY : fmin(first->figures[COST].value, INFINITY),
           y = row_is_baseline(second) ? -INFINITY : fmin(second->figures[COST].value, INFINITY);

    return (x > y) - (x < y);
}

void add_cost_tables(struct document *document, const char *title, const struct column *columns,
                     const struct group *rows)
{
    if (rows->count > LONG_TABLE)
        qsort(rows->items, rows->count, sizeof(void *), rows_cheapest_first);
    const struct row *first = rows->items[0];
    const char *state = first->state == ROW_ALONE ? ", with the core alone" : "";
    bool has_main = false;

    EACH_OF(struct row, row, rows) {
        has_main |= !row_is_baseline(row) && has_core_cycles(row);
    }
    if (!has_main && !result_is(document->result, KIND_HAS_OWN_EXITS))
        title = intern("%s, in TSC cycles", title);
    if (has_main) {
        add_main_table(document, title, rows);
        title = "The round trip and the parts of each cost, in TSC cycles";
        state = or_else(state, ", over all rounds");
    }
    struct table *parts = add_table(document, columns, intern("%s%s", title, state));
    parts->chart_only = has_main && rows->count > LONG_TABLE;
    add_parts_table(parts, rows, !has_main);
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
    if (any_effect(&(struct group){"", (void **)result->rows.items, result->rows.count}))
        add_effect_notes(document);
    if (iterations > 0 && isfinite(user_exits + runs))
        ADD_NOTE(document, "Counted: %.0f iterations, %.0f userspace exits, %.0f mitigation runs.",
                 iterations, user_exits, runs);
}
