/* The result of `measure`, and that of the boot image. */
#include "bench/measure/views/costs.h"
#include "bench/result/kernel.h"

#define FIELDS                                                                                     \
    COST_FIELDS " reach distribution.mean distribution.p50 distribution.p99 verw_saving+- "        \
                "break_even+- counts.vm_exits counts.msr_writes states.alone.cost_core+- "         \
                "states.shared.cost_core+- states.all.cost_core+- effect margin"

enum { MOST_TABLES = 3 }; /* more exits share one table */

/* These figures are kept in TSC cycles only. */
static const char *as_quoted(const struct result *result, const struct row *row,
                             struct interval figure)
{
    double scale = row->quoted.unit == UNIT_CORE ? result->host.core_hz / result->host.tsc_hz : 1;

    return interval_text(interval_scaled(figure, scale), false);
}

static void add_steps(struct document *document, const struct row *row)
{
    struct table *table = add_table(document, textf("%s on %s: what each step adds to the rest",
                                                    row->key.mitigation, row->key.exit));

    EACH(step, row->steps) {
        set_figure(add_line(table, "step", step->name), unit_of_row(row),
                   as_quoted(document->result, row, step->cost));
    }
    set_figure(add_line(table, "step", "remainder"), unit_of_row(row),
               as_quoted(document->result, row, row->figures[REMAINDER]));
    table->footer = not_modelled(row);
}

static void add_exit(struct document *document, const struct group *rows, bool is_detail)
{
    add_cost_tables(document, rows)->is_detail = is_detail;
    struct table *toggle = add_table(document, textf("%s: when the toggle pays", rows->name));

    EACH_OF(struct row, row, rows) {
        if (row->steps.count && row->status == ROW_OK)
            add_steps(document, row);
        if (!row_has(row, VERW_SAVING))
            continue;
        struct line *line = add_line(toggle, "mitigation", marked_name(row, row->key.mitigation));
        set_figure(line, textf("%s saved per VERW", unit_of_row(row)),
                   as_quoted(document->result, row, row->figures[VERW_SAVING]));
        set_figure(line, "break-even VERWs/exit", interval_text(row->figures[BREAK_EVEN], false));
    }
}

/* A line for each exit, with its round trip and each mitigation's cost. */
static void add_overview(struct document *document, const struct groups *exits)
{
    struct table *table = add_table(document, NULL);
    SCOPED(texts) missing = {0};

    EACH(rows, *exits) {
        struct line *line = NULL;
        EACH_OF(struct row, row, rows) {
            const char *name =
                row_is_baseline(row) ? "round trip" : marked_name(row, row->key.mitigation);
            if (row->status == ROW_FAILED ||
                (row->status > ROW_OK && row->requested_by_name && row_is_baseline(row)))
                PUSH(missing, textf("%s (%s)", key_name(&row->key), row_status_names[row->status]));
            if (!row->quoted.unit)
                continue;
            line = line ? line : add_line(table, "exit", rows->name);
            table->title =
                textf("Each exit's round trip, and what is added to it, in %s", unit_of_row(row));
            const char *basis = basis_in_words(row->quoted.basis);
            set_figure(line, name,
                       textf("%s%s%s", or_else(basis, ""), basis ? " " : "",
                             interval_text(row->figures[QUOTED], false)));
            if (row_is_baseline(row) && row->on_top_of)
                annotate(line, "includes the kernel's barrier");
            if (row_is_baseline(row))
                annotate(line, state_in_words(row));
            if (row->variant.unverified)
                explain_star(table);
        }
    }
    if (missing.count)
        ADD_NOTICE(document, "No figure: %s.", names_in_brief(&missing));
}

static bool has_basis(const struct result *result)
{
    EACH(row, result->rows) {
        if (row->quoted.basis > BASIS_MEASURED)
            return true;
    }
    return false;
}

/* With an estimate, or on a host with no barrier, the bound is not the quoted figure. */
static void add_bounds(struct document *document, const struct result *result)
{
    struct table *table = add_detail(document, "Lower bounds, from the cancelled exit");

    EACH(row, result->rows) {
        if (!row_has(row, NO_BARRIER_AT_LEAST) || row->quoted.basis == BASIS_AT_LEAST)
            continue;
        set_figure(add_line(table, "row", marked_name(row, key_name(&row->key))), unit_of_row(row),
                   as_quoted(result, row, row->figures[NO_BARRIER_AT_LEAST]));
    }
}

static void name_kernels_barrier(struct document *document, const struct result *result)
{
    struct kernel_barrier barrier = kernel_barrier_of(&result->host);
    const struct row *real = real_exit_of(result);

    if (!real || isnan(result->plain_without_barrier.value)) {
        ADD_NOTICE(document, "The kernel has %s. How long an exit takes without it is not known.",
                   or_else(barrier.words, "a barrier"));
        return;
    }
    struct interval with = real->figures[QUOTED_NS];
    struct interval without = interval_scaled(result->plain_without_barrier,
                                              1e9 / unit_hz(&result->host, real->quoted.unit));
    const char *other = textf("about %.0f", without.value);

    /* A cheap barrier lies within the error of the parts. */
    if (without.high >= with.value)
        other = textf("%.0f to %.0f", fmin(without.low, with.low), with.value);
    ADD_NOTICE(document, "With the kernel's %s an exit takes %.0f ns; without, %s.",
               barrier.is_ibpb ? "IBPB" : "BHB clear", with.value, other);
}

void build_measurement(struct document *document, const struct result *result)
{
    SCOPED(groups) exits = rows_by_subject(result);
    bool is_overview =
        exits.count > MOST_TABLES && !result->baseline && result->kind != &standalone_kind;
    bool has_costs = false, has_vm = !result->rows.count, uses_parts = has_basis(result);

    EACH(row, result->rows) {
        has_costs |= quotes_cost(row);
        has_vm |= !key_is_without_vm(&row->key) || result->kind == &standalone_kind;
    }
    is_overview |= exits.count > 1 && !has_costs;
    if (is_overview)
        add_overview(document, &exits);
    EACH(rows, exits) {
        /* The figures of the parts stand in those of the real exit. */
        const struct row *first = rows->items[0];
        bool is_detail = is_overview || (is_part(&first->key) && uses_parts);
        add_exit(document, rows, is_detail);
        if (!is_detail)
            conclude_with_costs(document, rows);
    }
    add_bounds(document, result);
    if (uses_parts && result->functional_only != FLAG_YES)
        name_kernels_barrier(document, result);
    if (has_costs || !is_overview)
        conclude_with_verdicts(document);
    add_cost_notes(document);
    if (!has_vm)
        document->title = "exitbench: cost of each mitigation with no VM";
}

VIEW(measure, &measure_kind, "exitbench: cost per VM exit", FIELDS, build_measurement);
VIEW(standalone, &standalone_kind, "exitbench: cost of each sequence with no VMM", FIELDS,
     build_measurement);
