/* What the kernel's barrier on VM exits costs a fleet, and what the BHB clear would save. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/price/estimate.h"
#include "bench/result/watch.h"

enum { DEAREST_VMS = 10 };

const char *host_name(const struct result *watch)
{
    const char *file = basename(or_else(watch->file, "this host"));
    static const char *const endings[] = {".watch.json", "-watch.json", ".json", ""};
    size_t i = 0;

    while (!ends_with(file, endings[i]))
        i++;
    return or_else(watch->label, intern("%.*s", (int)(strlen(file) - strlen(endings[i])), file));
}

const char *cores_in_words(double cores)
{
    if (cores >= 0.5)
        return intern("%.*f cores", (cores < 10) + (cores < 1), cores);
    if (cores < 0.001)
        return "less than 0.1% of one core";
    return intern("%.*f%% of one core", cores < 0.0995, 100 * cores);
}

static struct cores_used *cores_used_at(const struct payer *payer, const struct costs *chosen,
                                        const struct exit_rate *rate)
{
    enum kernel_action action = barrier_action(payer);
    const struct cost *paid = cost_for_action(chosen, action),
                      *clear = cost_for_action(chosen, RUNS_BHB_LONG);
    struct cores_used *used = schema_new(&cores_used_schema);

    used->host = rate->origin->file;
    used->vm = rate->vm;
    used->name =
        rate->vm ? intern("%s: %s", host_name(rate->origin), rate->vm) : host_name(rate->origin);
    used->usage.user_exits_per_second = rate->mean;
    used->mitigated = payer->barrier.words;
    used->qualifies = flag_of(payer->bhi_ctrl == FLAG_YES);
    if (!payer->barrier.words)
        return used;
    if (!paid) {
        used->reason = "no result from its CPU model has the cost of that barrier by itself";
        return used;
    }
    used->usage = usage_of(paid, rate, exits_paying(payer, action));
    if (clear && clear != paid && !saving_obstacle(payer, action, RUNS_BHB_LONG))
        used->usage.saving = saving_of(paid, clear, rate->mean);
    return used;
}

static void add_host(struct fleet_summary *summary, const struct costs *costs, struct result *watch)
{
    struct exit_rate sum = {.mean = {0, 0, 0, NAN}, .origin = watch};
    SCOPED struct exit_rates rates = {0};

    rates_add(&rates, watch);
    if (rates.count)
        rates_of_host(&rates, 0, &sum);
    SCOPED struct costs chosen = costs_choose(costs, &sum, false, false);
    struct payer payer = payer_of_host(&watch->host);
    struct cores_used *host = cores_used_at(&payer, &chosen, &sum);
    PUSH(summary->hosts, host);
    host->vms = (double)rates.count;
    summary->host_count++;
    summary->vms += host->vms;
    summary->covered_vms += host->reason ? 0 : host->vms;
    summary->online_cpus += watch->watch->online_cpus;
    summary->mitigated += host->mitigated != NULL;
    summary->qualifying += host->qualifies == FLAG_YES;
    summary->unpriced += host->reason != NULL;
    summary->usage.lower_bound |= host->reason != NULL;
    usage_add(&summary->usage, host->usage);
    EACH(rate, rates) {
        if (isfinite(host->usage.cores.value))
            PUSH(summary->dearest_vms, cores_used_at(&payer, &chosen, &rate));
    }
}

static int dearest_first(const void *a, const void *b)
{
    double x = fmax((*(struct cores_used *const *)a)->usage.cores.value, -1),
           y = fmax((*(struct cores_used *const *)b)->usage.cores.value, -1);

    return (x < y) - (x > y);
}

static void sort(struct cores_used_list *list, size_t most)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(struct cores_used *), dearest_first);
    while (list->count > most)
        schema_free(&cores_used_schema, list->items[--list->count]);
}

static const char *spending_in_words(const struct fleet_summary *summary)
{
    const struct usage *usage = &summary->usage;
    const char *share = "", *most = "", *covered = "";

    if (summary->online_cpus > 0)
        share = intern(" (%.2g%% of the %.0f CPUs)",
                       100 * usage->cores.value / summary->online_cpus, summary->online_cpus);
    if (usage_can_rise(usage))
        most = intern(", or up to %s where VMs share their CPUs",
                      cores_in_words(usage->cores_at_most));
    if (summary->unpriced > 0)
        covered =
            intern(". That covers %.0f of the %.0f VMs, as the other hosts have no measured cost",
                   summary->covered_vms, summary->vms);
    return intern(
        "The security barrier that Linux runs when a VM exits (against VMSCAPE or Inception) is on "
        "in %.0f of %.0f hosts, and takes %s %s%s%s%s.",
        summary->mitigated, summary->host_count, usage->lower_bound ? "at least" : "about",
        cores_in_words(usage->cores.value), share, most, covered);
}

static const char *conclusion(const struct fleet_summary *summary)
{
    const struct usage *usage = &summary->usage;
    size_t saving_hosts = 0;

    if (!summary->mitigated)
        return "No watched host runs the fix for VMSCAPE, so it costs them nothing.";
    if (summary->mitigated == summary->unpriced)
        return intern(
            "%.0f of %.0f hosts run the fix for VMSCAPE, and none of those has a measured "
            "cost. Add a result of measure from each CPU model.",
            summary->mitigated, summary->host_count);
    EACH(host, summary->hosts) {
        saving_hosts += isfinite(host->usage.saving.value);
    }
    const char *saving =
        saving_hosts ? intern("A cheaper fix that is proposed for Linux (the BHB clear) would give "
                              "back %s, on %zu of them.",
                              cores_in_words(usage->saving.value), saving_hosts)
                     : "No cheaper fix that protects these CPUs was measured.";
    const struct cores_used *vm =
        summary->dearest_vms.count > 1 ? summary->dearest_vms.items[0] : NULL;
    const char *dearest =
        vm && usage->cores.value > 0
            ? intern(" The VM that pays most is %s, with %.0f%% of the total.", vm->name,
                     fmin(100 * vm->usage.cores.value / usage->cores.value, 100))
            : "";
    return intern("%s %s%s These are estimates.", spending_in_words(summary), saving, dearest);
}

void summarise_hosts(struct fleet_summary *summary, const struct costs *costs,
                     const struct results *watches)
{
    *summary = (struct fleet_summary){.usage.cores_at_most = NAN};
    EACH(watch, *watches) {
        add_host(summary, costs, watch);
    }
    sort(&summary->hosts, SIZE_MAX);
    sort(&summary->dearest_vms, DEAREST_VMS);
    summary->conclusion = conclusion(summary);
}

void summarise_fleet(struct result *fleet, struct results *watches)
{
    SCOPED struct costs costs = {0};

    costs_add(&costs, fleet);
    watches_merge(watches, fleet);
    summarise_hosts(&fleet->fleet->summary, &costs, watches);
    if (fleet->fleet->summary.usage.rough)
        result_warn(fleet, ROUGH_WARNING);
}
