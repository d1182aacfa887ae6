/* A row for each VM and mitigation, and their sums by host and in all. */
#include "bench/price/estimate.h"

#include <math.h>
#include <stdlib.h>

#include "bench/compare/fleet.h"

enum { MOST_HOSTS_NAMED = 20 };

struct estimator {
    const struct estimate_request *request;
    struct result *result;
    struct estimate_body *body;
    struct costs costs;
    struct results fleets; /* that the costs are in, other than the sources */
    bool has_figure, has_baseline, has_own_vmm;
    const void *described; /* the host or group that payer is of */
    struct payer payer;
};

/* The host of the rate, or for a rate that names none, that of the cost. */
static const struct payer *payer_for(struct estimator *estimator, const struct cost *cost,
                                     const struct exit_rate *rate)
{
    const void *host = rate->origin ? (const void *)rate->origin : cost->origin;

    if (host != estimator->described)
        estimator->payer =
            rate->origin ? payer_of_host(&rate->origin->host) : payer_of_group(cost->origin);
    estimator->described = host;
    return &estimator->payer;
}

static enum kernel_action action_of(const struct cost *cost)
{
    return action_of_mitigation(or_else(cost->row->variant.stands_for, cost->row->key.mitigation));
}

static const struct cost *baseline_for(const struct estimator *estimator,
                                       const struct costs *chosen, const struct cost *cost)
{
    const struct cost *found = NULL;

    if (!estimator->request->baseline)
        return NULL;
    EACH(other, *chosen) {
        if (other.source && same_text(other.row->key.mitigation, estimator->request->baseline) &&
            (!found || same_text(other.row->key.exit, cost->row->key.exit)))
            found = &chosen->items[other_at];
    }
    return found;
}

static struct estimate_row *price(struct estimator *estimator, const struct costs *chosen,
                                  const struct cost *cost, const struct exit_rate *rate)
{
    struct estimate_row *line = schema_new(&estimate_row_schema);
    const struct cost *baseline = baseline_for(estimator, chosen, cost);
    struct row *row = &line->row;
    double tsc_hz = cost->origin->tsc_hz;

    line->vm = rate->vm;
    line->host = rate->origin ? rate->origin->file : NULL;
    row->key = cost->row->key;
    row->status = cost->row->status;
    row->reason = cost->row->reason;
    row->note = cost->row->note;
    row->variant = cost->row->variant;
    if (row->status == ROW_OK && cost->unusable)
        row_set_status(row, ROW_NOT_APPLICABLE, cost->unusable);
    if (row->status != ROW_OK)
        return line;
    row->test.verdict = cost->row->on_top_of ? VERDICT_NONE : cost->row->test.verdict;
    const struct payer *payer = payer_for(estimator, cost, rate);
    uint32_t exits = exits_paying(payer, action_of(cost));
    if (payer->is_known)
        line->applies =
            flag_of(exits || !saving_obstacle(payer, barrier_action(payer), action_of(cost)));
    row->upper_bound = flag_of(rate->is_total && !(exits & ON_VM_EXIT));
    line->cost_from = cost_in_words(cost);
    line->usage = usage_of(cost, rate, exits);
    line->cores_if_shared = cores_of(cost->cycles_if_shared, tsc_hz, rate_of_exits(rate, exits));
    line->exceeds_vcpus = line->usage.cores.value > fmax(rate->vcpus, 1);
    row->figures[COST] = cost->cycles;
    row->figures[SHARE] = interval_scaled(line->usage.cores, 100);
    if (rate->peak > rate->mean.value && line->usage.events_per_second == rate->mean.value)
        row->figures[PEAK_SHARE] = interval_scaled(cost->cycles, 100 * rate->peak / tsc_hz);
    if (baseline && !same_text(cost->row->key.mitigation, estimator->request->baseline)) {
        line->no_saving = saving_obstacle(payer, action_of(baseline), action_of(cost));
        line->usage.saving = line->no_saving ? NO_FIGURE : saving_of(baseline, cost, rate->mean);
        line->usage.rough |= key_is_without_vm(&baseline->row->key);
    }
    estimator->has_figure = true;
    estimator->has_baseline |= baseline != NULL;
    estimator->has_own_vmm |= cost->source < SOURCE_REAL_VMM && !key_is_without_vm(&cost->row->key);
    return line;
}

static void warn_of(struct estimator *estimator, const struct estimate_row *line,
                    const struct exit_rate *rate)
{
    if (line->exceeds_vcpus)
        result_warn(estimator->result,
                    "A share is more than %s could spend. A VM cannot keep that rate with the "
                    "mitigation on, so it would slow down instead.",
                    rate->vcpus > 0 ? "its VM's vCPUs" : "one vCPU");
    if (line->usage.misses_exits)
        result_warn(
            estimator->result,
            "LOWER BOUND: this kernel pays on every VM exit, and the rate counts only those "
            "that reach userspace, so most are missing. Give a watch, or --total-rate.");
    else if (line->usage.lower_bound)
        result_warn(
            estimator->result,
            "LOWER BOUND: a cost is that on a cancelled exit, and a real exit is expected to "
            "cost more.");
    if (line->usage.rough)
        result_warn(estimator->result, ROUGH_WARNING);
    if (rate->caveat)
        result_warn(estimator->result, "%s", rate->caveat);
    if (line->row.upper_bound != FLAG_YES)
        return;
    estimator->body->upper_bound = FLAG_YES;
    result_warn(estimator->result,
                "UPPER BOUND: the rate counts all exits, and only those that "
                "reach userspace pay. The true share can be many times smaller.");
}

/* Once a mitigation applies on some host, the hosts on which it does not are left out. */
static void add_to_total(struct estimate_rows *total, const struct estimate_row *line)
{
    size_t i = 0;

    while (i < total->count &&
           !same_text(total->items[i]->row.key.mitigation, line->row.key.mitigation))
        i++;
    if (i == total->count)
        PUSH(*total, schema_new(&estimate_row_schema));
    struct estimate_row *sum = total->items[i];
    if (sum->applies == FLAG_YES && line->applies == FLAG_NO)
        return;
    if (sum->applies == FLAG_NO && line->applies == FLAG_YES)
        schema_blank(&estimate_row_schema, sum);
    sum->applies = sum->applies == FLAG_YES ? FLAG_YES : line->applies;
    sum->vms = fmax(sum->vms, 0) + line->vms;
    sum->row.key.mitigation = line->row.key.mitigation;
    sum->row.status = ROW_OK;
    sum->row.spread.results = fmax(sum->row.spread.results, 0) + 1;
    usage_add(&sum->usage, line->usage);
}

static void add_host(struct estimator *estimator, const struct exit_rate *sum, size_t vms)
{
    SCOPED struct costs chosen =
        costs_choose(&estimator->costs, sum, false, estimator->request->any_cpu);

    EACH(cost, chosen) {
        if (!cost.source)
            continue;
        struct estimate_row *line = price(estimator, &chosen, &cost, sum);
        line->vms = (double)vms;
        PUSH(estimator->body->hosts, line);
        add_to_total(&estimator->body->total, line);
    }
}

/* False if no cost is from its CPU. */
static bool add_rate(struct estimator *estimator, const struct exit_rate *rate)
{
    bool every_exit = estimator->request->rates.count == 1 && !rate->vm && !rate->reason;
    struct costs chosen =
        costs_choose(&estimator->costs, rate, every_exit, estimator->request->any_cpu);

    EACH(cost, chosen) {
        struct estimate_row *line = price(estimator, &chosen, &cost, rate);
        PUSH(estimator->body->rows, line);
        warn_of(estimator, line, rate);
    }
    free(chosen.items);
    return chosen.count > 0;
}

static const char *cpus_of(const struct costs *costs, size_t *count)
{
    SCOPED struct texts cpus = {0};

    EACH(cost, *costs) {
        struct host_key model = cost.origin->key;
        model.core_type = NULL;
        texts_add_once(&cpus, host_in_words(&model, SAME_CPU, NULL));
    }
    const char *words = texts_join(&cpus, " and ");
    *count = cpus.count;
    return words;
}

static int add_rates(struct estimator *estimator, struct error *error)
{
    const struct exit_rates *rates = &estimator->request->rates;
    size_t models, unpriced = 0;
    const char *cpus = cpus_of(&estimator->costs, &models);
    struct exit_rate sum;

    for (size_t first = 0, count; first < rates->count; first += count) {
        count = rates_of_host(rates, first, &sum);
        if (!sum.origin && models > 1 && !estimator->request->any_cpu)
            return FAIL(error, STATUS_USAGE,
                        "the costs are from %s, and the rate does not say which it is for; give "
                        "the results of one CPU model, or --any-cpu",
                        cpus);
        bool priced = false;
        for (size_t i = first; i < first + count; i++)
            priced |= add_rate(estimator, &rates->items[i]);
        if (priced && (rates->count > 1 || rates->items[0].vm))
            add_host(estimator, &sum, count);
        estimator->body->exit_rate += sum.mean.value;
        if (priced || !sum.origin || !models)
            continue;
        struct host_key host = host_key_of(sum.origin);
        error_set(
            error,
            "%s is from %s, and the costs are from %s; measure on that model, or give --any-cpu",
            sum.origin->file, host_in_words(&host, SAME_CPU, NULL), cpus);
        if (++unpriced <= MOST_HOSTS_NAMED)
            result_warn(estimator->result, "Left out: %s.", error->text);
    }
    if (estimator->has_figure)
        return STATUS_OK;
    if (unpriced)
        return STATUS_USAGE;
    EACH(cost, estimator->costs) {
        if (cost.with_kernel_barrier)
            return FAIL(error, STATUS_USAGE, "%s has no cost that can be used: %s",
                        cost.row->key.mitigation, cost.unusable);
    }
    return FAIL(error, STATUS_USAGE,
                "no row has a cost per userspace exit; measure a mitigation at --site=vmm on an "
                "exit such as outl");
}

static int check_source(const struct result *source, struct error *error)
{
    if (!result_is(source, KIND_HAS_COSTS))
        return FAIL(error, STATUS_USAGE,
                    "%s: it is a result of kind '%s', with no cost per exit; give one saved by "
                    "measure or by wrap, or a fleet or comparison of those",
                    source->file, kind_names[source->kind]);
    bool has_clock = source->kind != KIND_FLEET;
    for (size_t i = 0; !has_clock && i < source->fleet->groups.count; i++)
        has_clock = source->fleet->groups.items[i]->tsc_hz > 0;
    if (!has_clock)
        return FAIL(error, STATUS_USAGE,
                    "%s: this fleet has no TSC rates, as one from release 1.0 has none, so cycles "
                    "cannot become time; give the results that it was made from",
                    source->file);
    if (result_is(source, KIND_IS_MEASURED) && !(source->host.tsc_hz > 0))
        return FAIL(error, STATUS_USAGE,
                    "%s: field \"host.tsc_hz\" is missing, so cycles cannot become time; give the "
                    "file as --save wrote it",
                    source->file);
    return STATUS_OK;
}

/* Measurements are pooled as a fleet's are, whether there is one or many. */
static void gather_costs(struct estimator *estimator)
{
    struct fleet fleet = fleet_open();

    EACH(source, estimator->request->sources) {
        if (source->kind == KIND_FLEET)
            costs_add(&estimator->costs, source);
        else if (source->kind == KIND_COMPARE)
            PUSH(estimator->fleets, fleet_of_comparison(source));
        else
            fleet_add(&fleet, source);
        if (!result_is(source, KIND_IS_MEASURED))
            result_inherit(estimator->result, source);
    }
    struct result *pooled = fleet_finish(&fleet);
    PUSH(estimator->fleets, pooled);
    EACH(one, estimator->fleets) {
        costs_add(&estimator->costs, one);
    }
    result_inherit(estimator->result, pooled);
    estimator->result->host.backend = pooled->host.backend;
}

static void add_assumptions(const struct estimator *estimator)
{
    const struct exit_rate *rate = estimator->request->rates.items;
    struct texts *assumptions = &estimator->body->assumptions;

    PUSH(*assumptions, "The VM runs on a host like the measured one. A mitigation is paid on each "
                       "exit to userspace, or on every VM exit where the kernel runs it there.");
    PUSH(*assumptions, isfinite(rate->mean.high)
                           ? "The range joins the 95% intervals of the cost and the rate, with the "
                             "rate taken as unchanged by the mitigation."
                           : "The range is the cost's 95% interval, with the rate taken as exact "
                             "and as unchanged by the mitigation.");
    if (estimator->has_own_vmm)
        PUSH(*assumptions, "The cost is that in a tiny VMM. A real one has more branches to "
                           "relearn, so IBPB costs it more; the wrap command measures that.");
    if (rate->seconds > 0 && !rate->vm)
        PUSH(*assumptions,
             intern("The rate is the log's mean over %.0f s, summed over the VMs that "
                    "it covers; short gaps count as idle time.",
                    rate->seconds));
    if (estimator->request->any_cpu)
        result_warn(
            estimator->result,
            "--any-cpu: a cost may be from another CPU model than its rate, and then says little.");
}

int estimate(struct estimate_request *request, struct result **made, struct error *error)
{
    const struct exit_rates *rates = &request->rates;
    struct estimator estimator = {.request = request, .result = *made = result_new(KIND_ESTIMATE)};

    EACH(source, request->sources) {
        TRY(check_source(source, error));
    }
    watches_merge(&request->watches, estimator.result);
    EACH(watch, request->watches) {
        rates_add(&request->rates, watch);
    }
    estimator.body = estimator.result->estimate;
    estimator.body->exit_rate = 0;
    estimator.body->upper_bound = FLAG_NO;
    EACH(rate, *rates) {
        estimator.body->counts_all_exits |= rate.is_total;
        if (rates->count == 1 && rate.peak > rate.mean.value)
            estimator.body->peak_exit_rate = rate.peak;
    }
    gather_costs(&estimator);
    if (request->sources.count == 1)
        result_copy_host(estimator.result, request->sources.items[0]);
    int status = add_rates(&estimator, error);
    estimator.body->vms = (double)rates->count;
    if (request->watches.count)
        summarise_hosts(&estimator.body->summary, &estimator.costs, &request->watches);
    results_free(&estimator.fleets);
    free(estimator.costs.items);
    TRY(status);
    if (request->baseline && !estimator.has_baseline)
        return FAIL(error, STATUS_USAGE,
                    "no result has a usable cost of '%s' to take as --baseline; name one of the "
                    "rows that have",
                    request->baseline);
    estimator.result->baseline = request->baseline;
    add_assumptions(&estimator);
    return STATUS_OK;
}
