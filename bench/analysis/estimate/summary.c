/* What VMSCAPE's barrier costs a fleet, and what the BHB clear would save. */
#include <math.h>
#include <stdlib.h>

#include "bench/analysis/estimate/estimate.h"
#include "bench/analysis/fleet.h"
#include "bench/result/kernel.h"

enum { DEAREST_VMS = 10 };

/* What one host's kernel runs on each exit, and what it could run instead. */
struct barrier_costs {
    struct kernel_barrier barrier;
    bool qualifies;
    const struct cost *paid, *clear;
};

static const struct cost *cost_named(const struct costs *chosen, const char *name)
{
    EACH(cost, *chosen) {
        if (cost.source && same_text(cost.row->key.mitigation, name))
            return &chosen->items[cost_at];
    }
    return NULL;
}

static struct barrier_costs barrier_costs_of(const struct host_record *host,
                                             const struct costs *chosen)
{
    struct barrier_costs barrier_costs = {
        kernel_barrier_of(&host->vulnerabilities), texts_have(&host->features, "BHI_CTRL"),
        cost_named(chosen, "ibpb"), cost_named(chosen, "bhb-long-nofence")};

    if (!barrier_costs.clear)
        barrier_costs.clear = cost_named(chosen, "bhb-long");
    if (!barrier_costs.barrier.is_ibpb)
        barrier_costs.paid = barrier_costs.clear;
    return barrier_costs;
}

static struct cores_used *cores_used_at(const struct barrier_costs *barrier_costs,
                                        const struct exit_rate *rate)
{
    struct cores_used *used = schema_new(&cores_used_schema);

    used->host = rate->origin->file;
    used->vm = rate->vm;
    used->usage.user_exits_per_second = rate->mean;
    used->mitigated = barrier_costs->barrier.words;
    used->qualifies = flag_of(barrier_costs->qualifies);
    if (!barrier_costs->barrier.words)
        return used;
    if (!barrier_costs->paid) {
        used->reason = "no result from its CPU model has the cost of that barrier by itself";
        return used;
    }
    used->usage = usage_of(barrier_costs->paid, rate->mean);
    /* A barrier on every VM exit is paid on those that stay in the kernel too. */
    used->usage.lower_bound |= barrier_costs->barrier.reach > BARRIER_TO_USERSPACE;
    if (barrier_costs->qualifies && barrier_costs->barrier.is_ibpb && barrier_costs->clear)
        used->usage.saving = saving_of(barrier_costs->paid, barrier_costs->clear, rate->mean);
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
    struct barrier_costs barrier_costs = barrier_costs_of(&watch->host, &chosen);
    struct cores_used *host = cores_used_at(&barrier_costs, &sum);
    PUSH(summary->hosts, host);
    host->vms = (double)rates.count;
    summary->host_count++;
    summary->mitigated += host->mitigated != NULL;
    summary->qualifying += barrier_costs.qualifies;
    summary->unpriced += host->reason != NULL;
    summary->usage.lower_bound |= host->reason != NULL;
    usage_add(&summary->usage, host->usage);
    EACH(rate, rates) {
        if (isfinite(host->usage.cores.value))
            PUSH(summary->dearest_vms, cores_used_at(&barrier_costs, &rate));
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

void summarise_fleet(struct result *fleet, struct results *watches)
{
    struct fleet_summary *summary = &fleet->fleet->summary;
    SCOPED struct costs costs = {0};

    *summary = (struct fleet_summary){0};
    costs_add(&costs, fleet);
    watches_merge(watches, fleet);
    EACH(watch, *watches) {
        add_host(summary, &costs, watch);
    }
    if (summary->usage.rough)
        result_warn(fleet, ROUGH_WARNING);
    sort(&summary->hosts, SIZE_MAX);
    sort(&summary->dearest_vms, DEAREST_VMS);
}
