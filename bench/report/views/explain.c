/* `explain`: the answer first, and then one table of fixes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/report/views/price_words.h"

#define FIELDS                                                                                     \
    "host vulnerability flaw step when status basis share+- boot_option prevents cost+- "          \
    "cost_ns+- "                                                                                   \
    "events_per_second cores+- cores_at_most cores_per_100k+- same_as lower_bound rough reason"

static const char *share_text(const struct priced_step *row, double percent, bool is_floor)
{
    if (row->basis == SHARE_MEASURED)
        return textf("%s%%", interval_text(row->share, false));
    if (isnan(percent))
        return row->status == ROW_OK ? "not counted" : "not priced";
    if (percent < 0.1)
        return "under 0.1%";
    return textf("%s%s", is_floor ? "at least " : "", percent_text(percent));
}

static const char *time_text(const struct priced_step *row)
{
    if (row->core_types.count > 1)
        return textf("%s to %s", value_text(row->cost_ns.value), value_text(row->cost_ns.high));
    return value_text(row->cost_ns.value);
}

/* A step that several flaws need stops only when all of their options are given. */
static const char *options_for(const struct explanation *explanation, const struct priced_step *row,
                               struct texts *flaws)
{
    SCOPED struct texts options = {0};

    EACH(other, explanation->rows) {
        if (other != row &&
            !(same_text(other->same_as, row->vulnerability) && same_text(other->step, row->step)))
            continue;
        texts_add_once(flaws, or_else(other->flaw, ""));
        if (other->boot_option)
            texts_add_once(&options, other->boot_option);
    }
    return texts_join(&options, " ");
}

static void add_step(struct table *table, struct table *detail, struct groups *by_harm,
                     const struct explanation *explanation, const struct priced_step *row)
{
    SCOPED struct texts flaws = {0};
    const char *options = options_for(explanation, row, &flaws);
    struct line *line = add_line(table, "fix", row->step);

    if (isfinite(explanation->workload.seconds)) {
        set_figure(line, "of its CPU time", share_text(row, row->share.value, true));
    } else {
        set_figure(line, "ns each", time_text(row));
        set_figure(line, "of a core",
                   share_text(row, 100 * row->usage.cores.value, row->usage.lower_bound));
    }
    set_prose(line, "boot option", options);
    if (row->prevents)
        groups_add(by_harm, row->prevents, (void *)or_else(row->step, ""));

    line = add_line(detail, "fix", row->step);
    set_figure(line, "ns each", interval_text(row->cost_ns, false));
    set_prose(line, "what it is for",
              textf("%s, on %s%s%s", texts_in_words(&flaws), or_else(row->when, "unknown events"),
                    row->reason ? "; " : "", or_else(row->reason, "")));
}

static const char *counts_in_words(const struct program_counts *program)
{
    SCOPED struct texts parts = {0};

    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++) {
        bool is_partial = texts_have(&program->at_least, event_names[event]);
        if (program->events[event] > 0)
            PUSH(parts, textf("%s%.0f %s", is_partial ? "at least " : "", program->events[event],
                              events_in_words((uint32_t)BIT(event))));
    }
    return textf("In %.2f s, with %.2f s of CPU time: %s", program->seconds, program->cpu_seconds,
                 or_else(texts_join(&parts, ", "), "no events"));
}

/* Those that cannot be priced come first, and then the dearest. */
static int unpriced_first(const void *a, const void *b)
{
    const struct priced_step *rows[] = {*(struct priced_step *const *)a,
                                        *(struct priced_step *const *)b};
    double ranks[2];

    for (size_t i = 0; i < COUNT(rows); i++) {
        bool is_spread =
            rows[i]->status != ROW_OK && rows[i]->when && strstr(rows[i]->when, "branches");
        ranks[i] = is_spread ? INFINITY
                             : fmax(fmax(rows[i]->share.value, rows[i]->usage.cores.value),
                                    rows[i]->status == ROW_OK ? -1e3 : -1e6);
    }
    if (ranks[0] == ranks[1])
        return strcmp(or_else(rows[0]->step, ""), or_else(rows[1]->step, ""));
    return ranks[0] < ranks[1] ? 1 : -1;
}

static void explain_host(struct document *document, const struct explanation *explanation)
{
    const struct program_counts *program = &explanation->workload;
    struct table *table =
        add_table(document, isfinite(program->seconds) ? counts_in_words(program) : NULL);
    struct table *detail = add_detail(document, NULL);
    SCOPED LIST(const struct priced_step *) rows = {0};
    SCOPED_GROUPS struct groups by_harm = {0};
    SCOPED struct texts core_types = {0};

    EACH(row, explanation->rows) {
        if (!row->same_as)
            PUSH(rows, row);
    }
    if (rows.count)
        qsort(rows.items, rows.count, sizeof(const struct priced_step *), unpriced_first);
    EACH(row, rows) {
        add_step(table, detail, &by_harm, explanation, row);
        EACH(type, row->core_types) {
            texts_add_once(&core_types, type);
        }
    }
    if (core_types.count)
        table->footer = textf("Timed on %ss.", texts_join(&core_types, "s and "));
    else if (!rows.count)
        table->footer = "";
    EACH(harm, by_harm) {
        ADD_NOTICE(document, "Against %s: %s.", harm->name,
                   texts_join(&(struct texts){(const char **)harm->items, harm->count}, ", "));
    }
    PUSH_ALL(document->notices, explanation->remarks);
    if (isfinite(explanation->system_call_ns))
        ADD_NOTE(document, "An empty system call takes %.0f ns here.", explanation->system_call_ns);
}

static void build(struct document *document, const struct result *result)
{
    const struct explanation *explanation = result->explanation;

    document->conclusion = explanation->conclusion;
    document->opens_with_conclusion = true;
    if (isfinite(explanation->summary.host_count)) {
        document->title = "exitbench: what the fix for VMSCAPE costs these hosts";
        add_fleet_summary(document, &explanation->summary);
    } else {
        explain_host(document, explanation);
    }
}

VIEW(explain, KIND_EXPLAIN, "exitbench: what the CPU's security fixes cost", FIELDS, build);
