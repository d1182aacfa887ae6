/* Lists every host of a fleet with its state and the cores that it spends, and draws those. */
#include "bench/explain/views/price_words.h"

static const char *cores_text(double cores, bool is_floor)
{
    if (isnan(cores))
        return NULL;
    return textf("%s%s", is_floor ? "at least " : "",
                 cores > 0 && cores < 0.005 ? "<0.01" : textf("%.2f", cores));
}

static void add_host(struct table *table, const struct cores_used *used)
{
    const struct usage *usage = &used->usage;
    struct line *line = add_line(table, used->vm ? "VM" : "host", or_else(used->name, used->host));

    line->bar = usage->cores;
    line->bar_text = or_else(cores_text(usage->cores.value, usage->lower_bound), "no figure");
    if (!used->vm)
        line->state =
            or_else(protection_names[used->protection], used->mitigated ? "protected" : "unknown");
    set_cell(line, "state", COLUMN_VERDICT, line->state);
    set_figure(line, "VMs",
               used->counted == FLAG_NO ? "not counted" : number_text(used->vms, 0, false));
    set_figure(line, "cores", cores_text(usage->cores.value, usage->lower_bound));
    set_figure(line, "of its CPUs", percent_text(used->share.value));
    set_figure(line, "could save", cores_text(usage->saving.value, false));
    if (used->cpu)
        annotate(line, cpu_in_brief(&(struct host_record){.cpu = used->cpu, .family = NAN}));
    if (used->time && used->counted == FLAG_YES)
        annotate(line, textf("watched for %s s on %.10s", count_text(used->seconds), used->time));
    else if (used->time)
        annotate(line, textf("%.10s", used->time));
    annotate(line, used->vm ? NULL : used->doubt);
    annotate(line, used->reason);
}

static void add_next_steps(struct document *document, const struct fleet_summary *summary)
{
    SCOPED(texts) open = {0}, uncounted = {0};
    double protecting = NAN;

    EACH(host, summary->hosts) {
        if (host->protection == UNPROTECTED)
            PUSH(open, or_else(host->name, ""));
        if (isfinite(host->would_take.value))
            protecting = fmax(protecting, 0) + host->would_take.value;
        if (host->counted == FLAG_NO && host->protection != NOT_AFFECTED)
            PUSH(uncounted, or_else(host->name, ""));
    }
    if (open.count)
        ADD_NOTICE(document, "Unprotected: %s.%s", names_in_brief(&open),
                   isfinite(protecting)
                       ? textf(" The fix would take %s there.", cores_in_words(protecting))
                       : "");
    if (uncounted.count)
        ADD_NOTICE(document, "Not counted: %s. Run watch there as root.",
                   names_in_brief(&uncounted));
    if (summary->usage.saving.value > 0)
        ADD_NOTICE(document,
                   "A cheaper fix that is proposed for Linux (the BHB clear) would give back %s.",
                   cores_in_words(summary->usage.saving.value));
    if (usage_can_rise(&summary->usage))
        ADD_NOTICE(document, "Where VMs share their CPUs, the cost can rise to %s.",
                   cores_in_words(summary->usage.cores_at_most));
}

void add_fleet_summary(struct document *document, const struct fleet_summary *summary)
{
    struct table *hosts =
        add_table(document, "Each host, the worst first (the cores are estimates)");
    struct table *vms = add_detail(document, "The VMs that pay most (estimates)");

    document->conclusion = or_else(summary->conclusion, document->conclusion);
    document->opens_with_conclusion = true;
    hosts->chart = "Cores spent";
    EACH(host, summary->hosts) {
        add_host(hosts, host);
    }
    EACH(vm, summary->dearest_vms) {
        add_host(vms, vm);
    }
    add_next_steps(document, summary);
}
