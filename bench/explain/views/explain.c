/* `explain`: the answer first, and then one table of fixes. */
#include "bench/explain/views/price_words.h"

#define FIELDS                                                                                     \
    "host vulnerability flaw step when status basis share+- boot_option prevents cost+- "          \
    "cost_ns+- events_per_second cores+- cores_at_most cores_per_100k+- same_as lower_bound "      \
    "rough reason"

enum { COUNTED_ROWS_SHOWN = 2 };

/* NULL if it has no figure. */
static const char *share_text(const struct priced_step *row, struct interval percent, bool is_floor)
{
    if (row->basis == SHARE_MEASURED)
        return textf("%s%% if it were on", interval_text(percent, true));
    if (isnan(percent.value) && isfinite(row->share_at_most))
        return textf("at most %s", bound_text(fmax(row->share_at_most, 0.1), ceil));
    if (isnan(percent.value))
        return NULL;
    if (percent.value < 0.1)
        return "under 0.1% by count";
    if (is_floor && least_of(percent) >= 0.1)
        return textf("at least %s", bound_text(least_of(percent), floor));
    return percent_text(percent.value);
}

static const char *time_text(const struct priced_step *row)
{
    if (row->core_types.count > 1)
        return textf("%s to %s", value_text(row->cost_ns.value), value_text(row->cost_ns.high));
    return value_text(row->cost_ns.value);
}

static void add_step(struct table *table, const struct priced_step *row, bool is_of_program)
{
    struct line *line = add_line(table, "fix", row->step);
    const char *otherwise = row->status == ROW_OK ? "not counted" : "not priced";

    if (is_of_program) {
        set_figure(line, "of its CPU time", or_else(share_text(row, row->share, true), otherwise));
        return;
    }
    struct interval percent = interval_scaled(row->usage.cores, 100);
    set_figure(line, "ns each", time_text(row));
    set_figure(line, "of a core",
               or_else(share_text(row, percent, row->usage.lower_bound), otherwise));
}

static void add_purpose(struct table *table, const struct explanation *explanation,
                        const struct priced_step *row)
{
    SCOPED(texts) flaws = {0};
    struct line *line = add_line(table, "fix", row->step);
    const char *words = NULL;

    EACH(other, explanation->rows) {
        if (same_text(other->step, row->step))
            texts_add_once(&flaws, or_else(other->flaw, ""));
    }
    remark(&words, "%s, on %s", texts_in_words(&flaws), or_else(row->when, "unknown events"));
    if (row->prevents)
        remark(&words, "against %s", row->prevents);
    if (row->reason)
        remark(&words, "%s", row->reason);
    set_figure(line, "ns each", interval_text(row->cost_ns, false));
    set_prose(line, "what it is for", words);
}

static void add_boot_options(struct document *document, const struct result *result)
{
    struct table *table = add_detail(document, "Boot options, for a test machine only");
    SCOPED(texts) options = {0};

    EACH(row, explanation_of(result)->rows) {
        if (row->boot_option)
            texts_add_once(&options, row->boot_option);
    }
    EACH(option, options) {
        set_prose(add_line(table, "option", option), "what it removes",
                  removed_by(&result->host, option));
    }
    if (options.count > 1)
        table->footer =
            "A fix that several flaws need stops only when all their options are given.";
}

static const char *counts_in_words(const struct program_counts *program, uint32_t events)
{
    SCOPED(texts) parts = {0};

    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++) {
        const char *bound = texts_have(&program->at_least, event_names[event]) ? "at least " : "";
        if (texts_have(&program->approximate, event_names[event]))
            bound = "about ";
        if (program->events[event] > 0 && events & BIT(event))
            PUSH(parts, textf("%s%s %s", bound, count_text(program->events[event]),
                              events_in_words((uint32_t)BIT(event))));
    }
    return textf("In %.2f s of CPU time: %s.", program->cpu_seconds,
                 or_else(texts_in_words(&parts), "no events"));
}

static double rank_of(const struct priced_step *row)
{
    double figure = fmax(row->share.value, row->usage.cores.value);

    if (isfinite(figure))
        return figure;
    return row->status == ROW_OK ? -1e3 : -1e6;
}

static int dearest_first(const void *a, const void *b)
{
    const struct priced_step *first = *(struct priced_step *const *)a;
    const struct priced_step *second = *(struct priced_step *const *)b;

    if (rank_of(first) == rank_of(second))
        return strcmp(or_else(first->step, ""), or_else(second->step, ""));
    return rank_of(first) < rank_of(second) ? 1 : -1;
}

NAMED_LIST(shown_steps, const struct priced_step *);

/* A program's short form has only what was measured, and the largest of what was counted. */
static void explain_host(struct document *document, const struct result *result)
{
    const struct explanation *explanation = explanation_of(result);
    const struct program_counts *program = &explanation->workload;
    bool is_of_program = isfinite(program->seconds),
         shows_all = !is_of_program || document->verbose;
    struct table *table = add_table(document, NULL), *purposes = add_detail(document, NULL);
    SCOPED(shown_steps) rows = {0};
    SCOPED(texts) core_types = {0};
    size_t counted = 0;

    EACH(row, explanation->rows) {
        if (!row->same_as)
            PUSH(rows, row);
    }
    SORT(rows, dearest_first);
    EACH(row, rows) {
        bool is_notable = row->basis == SHARE_COUNTED && least_of(row->share) >= 0.1;
        counted += is_notable ? 1 : 0;
        if (shows_all || row->basis == SHARE_MEASURED ||
            (is_notable && counted <= COUNTED_ROWS_SHOWN))
            add_step(table, row, is_of_program);
        add_purpose(purposes, explanation, row);
        EACH(type, row->core_types) {
            texts_add_once(&core_types, type);
        }
    }
    if (is_of_program)
        table->footer = counts_in_words(program, shows_all ? UINT32_MAX : ~(uint32_t)ON_INTERRUPT);
    if (core_types.count)
        ADD_NOTE(document, "The costs were timed on %ss.", texts_join(&core_types, "s and "));
    add_boot_options(document, result);
    PUSH_ALL(document->notices, explanation->remarks);
    PUSH_ALL(document->notes, explanation->notes);
    if (program->counting_seconds >= 0.005)
        ADD_NOTE(document, "The counting took %.2f s of CPU time, which is left out.",
                 program->counting_seconds);
    if (isfinite(explanation->system_call_ns))
        ADD_NOTE(document, "An empty system call takes %.0f ns here.", explanation->system_call_ns);
}

static void build(struct document *document, const struct result *result)
{
    const struct explanation *explanation = explanation_of(result);

    document->conclusion = explanation->conclusion;
    document->opens_with_conclusion = true;
    if (isfinite(explanation->summary.host_count)) {
        document->title = "exitbench: what the fix for VMSCAPE costs these hosts";
        add_fleet_summary(document, &explanation->summary);
    } else {
        explain_host(document, result);
    }
}

VIEW(explain, &explain_kind, "exitbench: what the CPU's security fixes cost", FIELDS, build);
