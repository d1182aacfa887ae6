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

static void build(struct document *document)
{
    static const struct column own[] = {TEXT("mitigation", "mitigation"),
                                        INTERVAL("vmm_cycles", "cycles"),
                                        SIGNED_INTERVAL("vmm_cost", "induced there"),
                                        {0}};
    static const struct column rates[] = {
        TEXT("exit", "reason"), NUMBER("exits_per_second", "exits/s"), {0}};
    json_t *groups = rows_grouped(record_rows(document->record), "exit"), *firsts = json_array(),
           *group;
    const char *reason;
    json_object_foreach(groups, reason, group) {
        json_array_append(firsts, json_array_get(group, 0));
    }
    document_add_table(document, json_string("Userspace exits, on all vCPUs over the whole run"),
                       rates, firsts);
    json_object_foreach(groups, reason, group) {
        json_t *timed = rows_having(group, "cycles"), *rows = cost_rows(group);
        if (json_array_size(timed)) {
            add_cost_tables(document, intern("Reason %s: from one exit to the next", reason),
                            columns, group);
            add_side_table(
                document, rows, own,
                new_text("Reason %s: the VMM's own time, without the mitigation", reason));
        }
        json_decref(timed);
        json_decref(rows);
    }
    json_decref(groups);
    if (get_flag(document->record, "method.hold"))
        ADD_TEXT(document->notes,
                 "One mitigation was held, so this run has no control and no cost, and its figures "
                 "include any system call that the route makes. Compare it with a run that holds "
                 "its control (--control).");
    add_cost_notes(document);
}

VIEW(wrap, "wrap", "exitbench: cost per userspace exit in a wrapped VMM, in TSC cycles", columns,
     build);
