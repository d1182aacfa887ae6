/* `wrap`: for each exit reason, the cost on the round trip and in the VMM's own time. */
#include "bench/report/views/costs.h"

static const struct column columns[] = {
    COST_IDENTITY,
    NUMBER("exits_per_second", NULL),
    COST_FIGURES,
    VALUE("vmm_cycles", NULL),
    VALUE("vmm_cost", NULL),
    VERDICT("verdict", "verdict"),
    COST_EVIDENCE,
    COST_STATES,
    {0},
};

static void build(struct document *document, const struct result *result)
{
    static const struct column own[] = {TEXT("mitigation", "mitigation"),
                                        INTERVAL("vmm_cycles", "cycles"),
                                        SIGNED_INTERVAL("vmm_cost", "induced there"),
                                        {0}};
    static const struct column rates[] = {
        TEXT("exit", "reason"), NUMBER("exits_per_second", "exits/s"), {0}};
    SCOPED_GROUPS struct groups reasons = rows_by_subject(result);
    struct table *table =
        add_table(document, rates, "Userspace exits, on all vCPUs over the whole run");

    EACH(rows, reasons) {
        bool is_timed = false;
        add_line(table, &row_schema, rows->items[0], NULL);
        EACH_OF(struct row, row, rows) {
            is_timed |= row_has(row, CYCLES);
        }
        if (!is_timed)
            continue;
        add_cost_tables(document, intern("Reason %s: from one exit to the next", rows->name),
                        columns, rows);
        conclude_with_costs(document, rows);
        add_side_table(document, own,
                       intern("Reason %s: the VMM's own time, without the mitigation", rows->name),
                       rows);
    }
    if (result->method.hold == FLAG_YES)
        ADD_NOTE(document,
                 "One mitigation was held, so this run has no control and no cost, and its figures "
                 "include any system call that the route makes. Compare it with a run that holds "
                 "its control (--control).");
    conclude_with_verdicts(document);
    add_cost_notes(document);
}

VIEW(wrap, KIND_WRAP, "exitbench: cost per userspace exit in a wrapped VMM, in TSC cycles", columns,
     build);
