/* The result of `measure`, and that of the boot image: tables for each exit. */
#include "bench/report/views/costs.h"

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
    const struct row *first = rows->items[0];
    const char *title =
        intern("Exit %s%s, site %s", rows->name, is_in_process(&first->key) ? " (no VM exit)" : "",
               or_else(first->key.site, ""));

    add_cost_tables(document, title, columns, rows);
    add_side_table(document, toggle, intern("%s: when the toggle pays", rows->name), rows);
    EACH_OF(struct row, row, rows) {
        if (row->steps.count && row->status == ROW_OK)
            add_steps(document, row);
    }
}

static bool is_cancelled(const struct group *rows)
{
    return ((const struct row *)rows->items[0])->key.reach == REACH_KVM_RUN;
}

static void build(struct document *document, const struct result *result)
{
    SCOPED_GROUPS struct groups exits = rows_by_subject(result);
    bool has_vm = !result->rows.count;

    /* The rows that are free of the kernel's barrier lead. */
    add_table_without_barrier(document,
                              &(struct group){"", (void **)result->rows.items, result->rows.count});
    EACH(rows, exits) {
        if (is_cancelled(rows))
            add_exit(document, rows);
    }
    EACH(rows, exits) {
        if (is_cancelled(rows))
            continue;
        add_exit(document, rows);
        conclude_with_costs(document, rows);
    }
    add_cost_notes(document);
    EACH(row, result->rows) {
        has_vm |= !is_in_process(&row->key);
    }
    if (!has_vm)
        document->title = "exitbench: cost of each mitigation with no VM";
}

VIEW(measure, KIND_MEASURE, "exitbench: cost per VM exit", columns, build);
VIEW(standalone, KIND_STANDALONE, "exitbench: cost of each sequence with no VMM, in TSC cycles",
     columns, build);
