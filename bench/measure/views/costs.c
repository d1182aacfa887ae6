/* The tables of a measurement, which the other views of costs use too. */
#include "bench/measure/views/costs.h"

#include "bench/measure/views/effects.h"

enum { MOST_ROWS_BESIDE_NULL = 3 }; /* a table with more is a survey, which has it by default */

struct groups rows_by_subject(const struct result *result)
{
    struct groups groups = {0};

    EACH(row, result->rows) {
        groups_add(&groups, key_subject(&row->key), row);
    }
    return groups;
}

/* The note on the star begins its line. */
static void add_to_footer(struct table *table, const char *sentence)
{
    if (!table->footer)
        table->footer = sentence;
    if (strstr(table->footer, sentence))
        return;
    table->footer = sentence[0] == '*' ? textf("%s %s", sentence, table->footer)
                                       : textf("%s %s", table->footer, sentence);
}

void explain_star(struct table *table)
{
    add_to_footer(table, "* UNVERIFIED: no effect was shown, so it may have done nothing.");
}

struct line *add_quoted_line(struct table *table, struct row *row, const char *heading,
                             const char *name)
{
    if (row->status > ROW_OK)
        return NULL;
    struct line *line = add_line(table, heading, marked_name(row, name));
    struct interval versus = {row->versus.value, row->versus.low, row->versus.high, NAN};

    set_text(line, "", basis_in_words(row->quoted.basis));
    set_figure(line, unit_of_row(row), interval_text(row->figures[QUOTED], false));
    set_figure(line, "ns", value_text(row->figures[QUOTED_NS].value));
    if (!row->has_wrong_share)
        set_figure(line, "adds", percent_text(row->figures[QUOTED_PERCENT].value));
    set_figure(line, "vs baseline", interval_text(versus, true));
    set_text(line, "effect", effect_names[row->finding.effect]);
    set_text(line, "margin", margin_text(row->finding));
    if (row->finding.probe == PROBE_RETURNS && row->code.bytes)
        annotate(line, "this effect is on the return stack, and not on the branch history");
    if (row->variant.unverified)
        explain_star(table);
    if (quotes_cost(row)) {
        line->bar = row->figures[QUOTED];
        table->chart = textf("Cost in %s", unit_of_row(row));
    }
    PUSH(table->measured, row);
    return line;
}

static void add_counter_table(struct document *document, const struct group *rows, const char *name)
{
    struct table *table = add_table(
        document, textf("Counter %s%s", name, ends_with(name, "-clock") ? ", in ns" : ""));

    EACH_OF(struct row, row, rows) {
        EACH(counter, row->counters) {
            if (!same_text(counter->name, name))
                continue;
            struct line *line =
                add_line(table, "mitigation", marked_name(row, row->key.mitigation));
            set_figure(line, "per exit", interval_text(counter->per_exit, false));
            if (!row_is_baseline(row))
                set_figure(line, "against its control", interval_text(counter->change, true));
        }
    }
}

static void add_parts_table(struct document *document, const struct group *rows)
{
    static const struct {
        enum metric metric;
        const char *heading;
    } parts[] = {
        {DIRECT, "direct"}, {INDUCED, "induced"}, {ROUTE_COST, "route"}, {VMM_COST, "in the VMM"}};
    struct table *table = add_detail(document, textf("%s: as timed, in TSC cycles", rows->name));

    EACH_OF(struct row, row, rows) {
        if (row->status > ROW_OK)
            continue;
        struct line *line = add_line(table, "mitigation", marked_name(row, row->key.mitigation));
        set_figure(line, "round trip", value_text(row->figures[CYCLES].value));
        if (!quotes_cost(row))
            continue;
        set_figure(line, "cost", interval_text(row->figures[COST], false));
        for (size_t i = 0; i < COUNT(parts); i++)
            set_figure(line, parts[i].heading, value_text(row->figures[parts[i].metric].value));
        set_figure(line, "core shared",
                   interval_text(row_figures_in(row, STATE_SHARED).cost, false));
        annotate(line, row->on_top_of ? ON_TOP : NULL);
    }
}

/* The baseline comes first, and rows without a figure last. */
static double dearness(const struct row *row)
{
    if (row_is_baseline(row))
        return INFINITY;
    return isnan(row->figures[QUOTED].value) ? -INFINITY : row->figures[QUOTED].value;
}

static int dearest_first(const void *a, const void *b)
{
    const struct row *first = *(struct row *const *)a, *second = *(struct row *const *)b;
    double x = dearness(first), y = dearness(second);

    if (x == y)
        return strcmp(or_else(first->key.mitigation, ""), or_else(second->key.mitigation, ""));
    return x < y ? 1 : -1;
}

/* Other rows that nobody asked for are left to `list`, but every reader looks for IBPB. */
static void say_what_is_missing(struct table *table, const struct group *rows)
{
    SCOPED(groups) by_status = {0};

    EACH_OF(struct row, row, rows) {
        if (row->status == ROW_FAILED || (row->status > ROW_OK && row->requested_by_name))
            groups_add(&by_status, row_status_names[row->status],
                       (void *)or_else(row->key.mitigation, ""));
        else if (row->status == ROW_UNAVAILABLE && same_text(row->key.mitigation, "ibpb"))
            add_to_footer(table, textf("ibpb cannot run here: %s.",
                                       or_else(row->reason, "no reason was saved")));
    }
    EACH(status, by_status) {
        struct texts names = {(const char **)status->items, status->count};
        add_to_footer(table, textf("No figure (%s): %s.", status->name, names_in_brief(&names)));
    }
}

static const char *cost_title(const struct row *row, bool all_on_top, bool has_one_state)
{
    const char *site =
        same_text(row->key.site, "vmm") || !row->key.site ? "" : textf(", site %s", row->key.site);
    const char *state = has_one_state ? state_in_words(row) : NULL;
    const char *terms = state ? NULL : "with 95% intervals";

    if (row->quoted.basis > BASIS_MEASURED)
        terms = "without the kernel's own barrier";
    else if (all_on_top)
        terms = ON_TOP;
    return textf("Added to each %s (%s%s), %s%s%s", event_name(&row->key), key_subject(&row->key),
                 site, or_else(state, ""), state && terms ? " and " : "", or_else(terms, ""));
}

/* The calibration is of interest only if it fails, or if the user asked for it. */
static bool is_sound_calibration(const struct document *document, const struct row *row,
                                 size_t rows)
{
    return same_text(row->key.mitigation, "null") && rows > MOST_ROWS_BESIDE_NULL &&
           !document->verbose && row->test.verdict < VERDICT_SLOWER &&
           !strstr(texts_join(&document->result->command, " "), "null");
}

struct table *add_cost_tables(struct document *document, const struct group *rows)
{
    struct table *table = add_table(document, NULL);
    const struct row *leading = NULL;
    bool all_on_top = true, has_one_state = true;

    SORT(*rows, dearest_first);
    EACH_OF(struct row, row, rows) {
        if (!quotes_cost(row))
            continue;
        all_on_top &= quoted_on_top(row);
        has_one_state &= !leading || same_state(row, leading);
        if (!leading || row->quoted.basis > leading->quoted.basis)
            leading = row;
    }
    table->title = leading ? cost_title(leading, all_on_top, has_one_state) : NULL;
    EACH_OF(struct row, row, rows) {
        if (!quotes_cost(row) || is_sound_calibration(document, row, rows->count))
            continue;
        struct line *line = add_quoted_line(table, row, "mitigation", row->key.mitigation);
        if (line && !row->finding.effect && !document->result->baseline)
            set_text(line, "what it does",
                     term_of(or_else(row->variant.stands_for, row->key.mitigation)).brief);
        if (line && same_text(row->key.mitigation, "null") && row->test.verdict >= VERDICT_SLOWER)
            annotate(line, "this calibration failed, so distrust costs of its size");
        if (line && quoted_on_top(row) && !all_on_top)
            annotate(line, ON_TOP);
        /* A pasted block, or a result of an earlier release, may have rows of each state. */
        if (line && !has_one_state)
            annotate(line, state_in_words(row));
        if (row->test.verdict == VERDICT_TOO_FEW)
            add_to_footer(table, "There are too few launches to trust these intervals.");
    }
    EACH_AT(column_at, column, table->columns) {
        if (same_text(column.heading, "vs baseline"))
            table->columns.items[column_at].heading =
                textf("vs %s", or_else(document->result->baseline, ""));
    }
    say_what_is_missing(table, rows);

    const struct row *first = rows->items[0];
    EACH(counter, first->counters) {
        add_counter_table(document, rows, counter->name);
    }
    add_parts_table(document, rows);
    return table;
}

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

void build_measurement(struct document *document, const struct result *result)
{
    SCOPED(groups) exits = rows_by_subject(result);
    bool is_overview =
        exits.count > MOST_TABLES && !result->baseline && result->kind != &standalone_kind;
    bool has_costs = false, has_vm = !result->rows.count, uses_parts = false;

    EACH(row, result->rows) {
        has_costs |= quotes_cost(row);
        uses_parts |= row->quoted.basis > BASIS_MEASURED;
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
        if (is_detail)
            continue;
        const char *kernel_runs = what_the_kernel_runs(result, rows);
        if (!document->conclusion && kernel_runs)
            ADD_NOTICE(document, "%s", kernel_runs);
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
