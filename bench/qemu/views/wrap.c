/* `wrap`: for each exit reason that was frequent enough to time, what each mitigation adds. */
#include "bench/measure/views/costs.h"
#include "bench/qemu/records.h"

static void build(struct document *document, const struct result *result)
{
    SCOPED(groups) reasons = rows_by_subject(result);
    struct table *rates = add_detail(document, "Userspace exits, on all vCPUs over the whole run");
    const struct group *busiest = NULL;
    double most = -1;

    EACH(rows, reasons) {
        const struct row *first = rows->items[0];
        bool is_timed = false;
        set_figure(add_line(rates, "reason", rows->name), "exits/s",
                   value_text(first->exits_per_second));
        EACH_OF(struct row, row, rows) {
            is_timed |= row_has(row, CYCLES);
        }
        if (!is_timed)
            continue;
        add_cost_tables(document, rows);
        if (!busiest || first->exits_per_second > most) {
            busiest = rows;
            most = first->exits_per_second;
        }
    }
    if (busiest)
        conclude_with_costs(document, busiest);
    else
        document->conclusion = "No kind of exit was frequent enough to time.";
    rates->is_detail = busiest != NULL;
    if (result->method.hold == FLAG_YES)
        ADD_NOTE(document, "One mitigation was held, so this run has no control and no cost, and "
                           "its figures include any system call that the route makes.");
    conclude_with_verdicts(document);
    add_cost_notes(document);
}

VIEW(wrap, &wrap_kind, "exitbench: cost per userspace exit in a wrapped VMM",
     COST_FIELDS " exits_per_second vmm_cycles+- vmm_cost+-", build);
