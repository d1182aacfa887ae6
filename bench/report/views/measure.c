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
    {0},
};

static void add_steps(struct document *document, const json_t *row)
{
    static const struct column steps[] = {
        TEXT("name", "step"), SIGNED_INTERVAL("cost", "cost"), {0}};
    json_t *lines = json_array();

    json_array_extend(lines, get_field(row, "steps"));
    json_array_append_new(
        lines, json_pack("{ss sO*}", "name", "remainder", "cost", get_field(row, "remainder")));
    document_add_table(document,
                       new_text("%s on %s: what each step adds to the rest",
                                get_text(row, "mitigation"), get_text(row, "exit")),
                       steps, lines)
        ->footer = not_modelled(row);
}

static void add_exit(struct document *document, const json_t *group)
{
    static const struct column toggle[] = {TEXT("mitigation", "mitigation"),
                                           SIGNED_INTERVAL("verw_saving", "saving per VERW"),
                                           INTERVAL("break_even", "break-even VERWs/exit"),
                                           {0}};
    const json_t *first = json_array_get(group, 0);
    const char *exit = get_text(first, "exit");
    const char *title = intern("Exit %s, site %s", exit, get_text(first, "site"));

    if (is_without_vm(first))
        title = intern("Exit %s (no VM exit), site %s", exit, get_text(first, "site"));
    add_cost_tables(document, title, columns, group);
    add_side_table(document, group, toggle, new_text("%s: when the toggle pays", exit));
    FOR_EACH(row, group) {
        if (get_field(row, "steps") && row_is_ok(row))
            add_steps(document, row);
    }
}

static bool any_has_vm(const json_t *rows)
{
    FOR_EACH(row, rows) {
        if (!is_without_vm(row))
            return true;
    }
    return !json_array_size(rows);
}

static void build(struct document *document)
{
    json_t *groups = rows_grouped(record_rows(document->record), "exit"), *group;
    const char *exit;
    /* The rows that are free of the kernel's barrier lead. */
    add_table_without_barrier(document, record_rows(document->record));
    json_object_foreach(groups, exit, group) {
        if (text_is(json_array_get(group, 0), "reach", "kvm-run"))
            add_exit(document, group);
    }
    json_object_foreach(groups, exit, group) {
        if (!text_is(json_array_get(group, 0), "reach", "kvm-run"))
            add_exit(document, group);
    }
    json_decref(groups);
    add_cost_notes(document);
    if (any_has_vm(record_rows(document->record)))
        return;
    document->title = "exitbench: cost of each mitigation with no VM, in TSC cycles";
}

VIEW(measure, "measure", "exitbench: cost per VM exit, in TSC cycles", columns, build);
VIEW(standalone, "standalone", "exitbench: cost of each sequence with no VMM, in TSC cycles",
     columns, build);
