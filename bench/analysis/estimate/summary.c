/* What VMSCAPE's barrier costs a fleet, and what the BHB clear would save. */
#include <math.h>
#include <stdlib.h>

#include "bench/analysis/estimate/estimate.h"
#include "bench/analysis/fleet.h"
#include "bench/result/barrier.h"

enum { DEAREST_VMS = 10 };

/* What one host's kernel runs on each exit, and what it could run instead. */
struct tariff {
    struct kernel_barrier barrier;
    bool qualifies;
    const struct cost *paid, *clear;
};

static const struct cost *cost_named(const struct costs *chosen, const char *name)
{
    EACH(cost, *chosen) {
        if (cost.status == ROW_OK && same_text(cost.key.mitigation, name))
            return &chosen->items[cost_at];
    }
    return NULL;
}

static struct tariff tariff_of(const struct host_record *host, const struct costs *chosen)
{
    struct tariff tariff = {kernel_barrier_of(&host->vulnerabilities),
                            texts_have(&host->features, "BHI_CTRL"), cost_named(chosen, "ibpb"),
                            cost_named(chosen, "bhb-long-nofence")};

    if (!tariff.clear)
        tariff.clear = cost_named(chosen, "bhb-long");
    if (!tariff.barrier.is_ibpb)
        tariff.paid = tariff.clear;
    return tariff;
}

static struct spending *spending_of(const struct tariff *tariff, const struct exit_rate *rate)
{
    struct spending *spending = schema_new(&spending_schema);

    spending->host = rate->origin->file;
    spending->vm = rate->vm;
    spending->user_exits_per_second = rate->mean;
    spending->mitigated = tariff->barrier.words;
    spending->qualifies = flag_of(tariff->qualifies);
    if (!tariff->barrier.words)
        return spending;
    if (!tariff->paid) {
        spending->reason = "no result from its CPU model has a clean cost of its barrier";
        return spending;
    }
    spending->cores = cores_of(tariff->paid->cycles, tariff->paid->origin.tsc_hz, rate->mean);
    spending->rough = key_is_without_vm(&tariff->paid->key);
    /* A barrier on every VM exit is paid on those that stay in the kernel too. */
    spending->lower_bound =
        tariff->paid->fit == FIT_LOWER_BOUND || tariff->barrier.reach > BARRIER_TO_USERSPACE;
    if (tariff->qualifies && tariff->barrier.is_ibpb && tariff->clear)
        spending->saving = saving_of(tariff->paid, tariff->clear, rate->mean);
    return spending;
}

/* Hosts share their costs, so their errors add up in full. */
static void add_figure(struct interval *sum, struct interval more)
{
    if (isfinite(more.value))
        *sum = (struct interval){sum->value + more.value, sum->low + more.low,
                                 sum->high + more.high, NAN};
}

static void add_host(struct fleet_summary *summary, const struct costs *costs, struct result *watch)
{
    struct exit_rate sum = {.mean = {0, 0, 0, NAN}, .origin = watch};
    struct exit_rates rates = {0};

    rates_add(&rates, watch);
    if (rates.count)
        rates_of_host(&rates, 0, &sum);
    struct costs chosen = costs_choose(costs, &sum, false, false);
    struct tariff tariff = tariff_of(&watch->host, &chosen);
    struct spending *host = spending_of(&tariff, &sum);
    PUSH(summary->hosts, host);
    host->vms = (double)rates.count;
    summary->host_count++;
    summary->mitigated += host->mitigated != NULL;
    summary->qualifying += tariff.qualifies;
    summary->unpriced += host->reason != NULL;
    summary->lower_bound |= host->lower_bound || host->reason;
    summary->rough |= host->rough;
    add_figure(&summary->cores, host->cores);
    add_figure(&summary->saving, host->saving);
    EACH(rate, rates) {
        if (isfinite(host->cores.value))
            PUSH(summary->dearest_vms, spending_of(&tariff, &rate));
    }
    free(chosen.items);
    free(rates.items);
}

static int dearest_first(const void *a, const void *b)
{
    double x = fmax((*(struct spending *const *)a)->cores.value, -1),
           y = fmax((*(struct spending *const *)b)->cores.value, -1);

    return (x < y) - (x > y);
}

static void sort(struct spendings *list, size_t most)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(struct spending *), dearest_first);
    while (list->count > most)
        schema_free(&spending_schema, list->items[--list->count]);
}

void summarise_fleet(struct result *fleet, const struct results *watches)
{
    struct fleet_summary *summary = &((struct fleet_body *)fleet->body)->summary;
    struct costs costs = {0};
    struct index seen = {0};
    struct error ignored;

    *summary = (struct fleet_summary){0};
    costs_add(&costs, fleet, &ignored);
    EACH(watch, *watches) {
        if (watch->boot_id && index_repeats(&seen, watch->boot_id))
            result_warn(fleet,
                        "%s is another watch of a host that is counted already, so it is left out.",
                        watch->file);
        else
            add_host(summary, &costs, watch);
    }
    if (summary->rough)
        result_warn(fleet, ROUGH_WARNING);
    sort(&summary->hosts, SIZE_MAX);
    sort(&summary->dearest_vms, DEAREST_VMS);
    index_free(&seen);
    free(costs.items);
}
