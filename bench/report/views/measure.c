/* The result of `measure`, and that of the boot image: tables for each exit. */
#include "bench/report/views/costs.h"
#include "bench/result/kernel.h"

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
    COST_STATES,
    NUMBER("counts.vm_exits", NULL),
    NUMBER("counts.msr_writes", NULL),
    TEXT("reach", NULL),
    VALUE("states.alone.cost_core", NULL),
    VALUE("states.shared.cost_core", NULL),
    VALUE("states.all.cost_core", NULL),
    TEXT("effect", NULL),
    NUMBER("margin", NULL),
    {0},
};

static void add_steps(struct document *document, const struct row *row)
{
    static const struct column steps[] = {
        TEXT("name", "step"), SIGNED_INTERVAL("cost", "cost"), {0}};
    struct table *table = add_table(
        document, steps,
        intern("%s on %s: what each step adds to the rest", row->key.mitigation, row->key.exit));

    EACH(step, row->steps) {
        add_line(table, &step_schema, step, NULL);
    }
    add_line(table, &step_schema, &(struct step_figures){.cost = row->figures[REMAINDER]},
             "remainder");
    table->footer = not_modelled(row);
}

static void add_exit(struct document *document, const struct group *rows)
{
    static const struct column toggle[] = {TEXT("mitigation", "mitigation"),
                                           SIGNED_INTERVAL("verw_saving", "saving per VERW"),
                                           INTERVAL("break_even", "break-even VERWs/exit"),
                                           {0}};
    static const struct column in_core[] = {
        TEXT("mitigation", "mitigation"), SIGNED_INTERVAL("cost_core", "cost"), {0}};
    const struct row *first = rows->items[0];
    const char *title =
        intern("Exit %s%s, site %s", rows->name, is_in_process(&first->key) ? " (no VM exit)" : "",
               or_else(first->key.site, ""));

    add_cost_tables(document, title, columns, rows);
    if (!first->state)
        add_side_table(document, in_core, intern("%s: in core cycles", rows->name), rows);
    add_side_table(document, toggle, intern("%s: when the toggle pays", rows->name), rows);
    EACH_OF(struct row, row, rows) {
        if (row->steps.count && row->status == ROW_OK)
            add_steps(document, row);
    }
}

/* For many exits: a line for each, with its round trip and each mitigation's cost. */
static void add_overview(struct document *document, const struct result *result)
{
    struct table *pivot =
        add_pivot(document, "exit", "The round trip, and what each mitigation adds, in TSC cycles");

    EACH(row, result->rows) {
        const char *exit = key_subject(&row->key);
        if (row->status > ROW_OK && row_is_baseline(row))
            groups_add(&pivot->left_out, row_status_names[row->status], (void *)exit);
        if (row->status > ROW_OK)
            continue;
        json_t *line = pivot_line(pivot, exit);
        if (row_is_baseline(row)) {
            pivot_set(pivot, line, "round trip", interval_text(row->figures[CYCLES], false));
            annotate(line, barrier_annotation("none", row->on_top_of));
        } else {
            pivot_set(pivot, line, starred_name(row, row->key.mitigation),
                      change_with_mark(row->figures[COST], row->test.verdict));
        }
    }
    if (pivot->column_count > 3)
        ADD_NOTE(document, "%s", MARKS_EXPLAINED);
}

static bool is_cancelled(const struct group *rows)
{
    return ((const struct row *)rows->items[0])->key.reach == REACH_KVM_RUN;
}

void build_measurement(struct document *document, const struct result *result)
{
    SCOPED_GROUPS struct groups exits = rows_by_subject(result);
    bool has_vm = !result->rows.count;
    bool is_overview = exits.count > LONG_TABLE && !result->baseline;

    /* The rows that are free of the kernel's barrier lead. */
    if (!is_overview || kernel_barrier_of(&result->host.vulnerabilities).reach)
        add_table_without_barrier(
            document, &(struct group){"", (void **)result->rows.items, result->rows.count});
    if (is_overview)
        add_overview(document, result);
    EACH(rows, exits) {
        if (is_overview || is_cancelled(rows))
            continue;
        add_exit(document, rows);
        conclude_with_costs(document, rows);
    }
    EACH(rows, exits) {
        if (!is_overview && is_cancelled(rows))
            add_exit(document, rows);
    }
    conclude_with_verdicts(document);
    add_cost_notes(document);
    EACH(row, result->rows) {
        has_vm |= !is_in_process(&row->key);
    }
    if (!has_vm)
        document->title = "exitbench: cost of each mitigation with no VM";
}

VIEW(measure, KIND_MEASURE, "exitbench: cost per VM exit", columns, build_measurement);
VIEW(standalone, KIND_STANDALONE, "exitbench: cost of each sequence with no VMM, in TSC cycles",
     columns, build_measurement);
