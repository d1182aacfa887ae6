/* `explain`: the answer first, and then one table. */
#include <math.h>

#include "bench/report/views/hosts.h"
#include "bench/result/explanation.h"

static const struct column columns[] = {TEXT("host", NULL),
                                        TEXT("vulnerability", NULL),
                                        TEXT("flaw", NULL),
                                        TEXT("step", NULL),
                                        TEXT("when", NULL),
                                        TEXT("status", NULL),
                                        VALUE("cost", NULL),
                                        VALUE("cost_ns", NULL),
                                        NUMBER("events_per_second", NULL),
                                        VALUE("cores", NULL),
                                        NUMBER("cores_at_most", NULL),
                                        VALUE("cores_per_100k", NULL),
                                        TEXT("same_as", NULL),
                                        TEXT("lower_bound", NULL),
                                        TEXT("rough", NULL),
                                        TEXT("reason", NULL),
                                        {0}};

static const char *percent_text(double cores)
{
    return cores > 0 && cores < 0.001 ? "<0.1" : intern("%.1f", fmax(100 * cores, 0));
}

static void add_step(struct table *table, const struct explanation *explanation,
                     const struct priced_step *row)
{
    SCOPED struct texts flaws = {0};

    EACH(other, explanation->rows) {
        if (other == row || (same_text(other->same_as, row->vulnerability) &&
                             same_text(other->mitigation, row->mitigation)))
            texts_add_once(&flaws, or_else(other->flaw, ""));
    }
    json_t *line = add_line(table, &priced_step_schema, row, texts_join(&flaws, ", "));
    if (isfinite(row->usage.cores.value))
        SET_TEXT(line, "now", "%s%s", percent_text(row->usage.cores.value),
                 row->usage.lower_bound ? " or more" : "");
    if (isfinite(row->cores_per_100k.value))
        SET_TEXT(line, "per_100k", "%s", percent_text(row->cores_per_100k.value));
    annotate(line, intern("a %s on %s", or_else(row->step, ""), or_else(row->when, "")));
}

static void explain_host(struct document *document, const struct explanation *explanation)
{
    static const struct column shown[] = {TEXT("name", "fix for"),
                                          INTERVAL("cost_ns", "ns each time"),
                                          NUMBER("now", "% of a core now"),
                                          NUMBER("per_100k", "% at 100,000/s"),
                                          {0}};
    struct table *table = add_optional_table(document, shown, NULL);
    SCOPED struct texts unpriced = {0};

    EACH(row, explanation->rows) {
        if (row->status == ROW_OK && !row->same_as)
            add_step(table, explanation, row);
        else if (row->status != ROW_OK)
            texts_add_once(&unpriced,
                           intern("%s (%s)", or_else(row->flaw, ""),
                                  or_else(row->when && *row->when ? row->step : row->reason, "")));
    }
    if (unpriced.count)
        ADD_NOTE(document, "These also run, and cannot be priced: %s.", texts_in_words(&unpriced));
    if (isfinite(explanation->unattributed_ns))
        ADD_NOTE(
            document,
            "An empty system call takes %.0f ns. Of that, %.0f ns cannot be divided between the "
            "kernel's own work and the fixes that are not priced.",
            explanation->system_call_ns, explanation->unattributed_ns);
    EACH(text, explanation->remarks) {
        ADD_NOTE(document, "%s", text);
    }
}

static void build(struct document *document, const struct result *result)
{
    const struct explanation *explanation = result->explanation;

    json_object_clear(document->facts);
    document->conclusion = explanation->conclusion;
    document->opens_with_conclusion = true;
    if (isfinite(explanation->summary.host_count))
        add_hosts_table(document, "Each host, the dearest first", &explanation->summary.hosts);
    else
        explain_host(document, explanation);
}

VIEW(explain, KIND_EXPLAIN, "exitbench: what the CPU's security fixes cost", columns, build);
