/* A row for each VM and mitigation, and their sums by host and in all. */
#include "bench/analysis/estimate/estimate.h"

#include <math.h>
#include <stdlib.h>

#include "bench/analysis/fleet.h"

enum { MOST_HOSTS_NAMED = 20 };

struct estimator {
    const struct estimate_request *request;
    struct result *result;
    struct estimate_body *body;
    struct costs costs;
    bool has_figure, has_baseline, has_own_vmm;
};

static const struct cost *baseline_for(const struct estimator *estimator,
                                       const struct costs *chosen, const struct cost *cost)
{
    const struct cost *found = NULL;

    EACH(other, *chosen) {
        if (other.status == ROW_OK &&
            same_text(other.key.mitigation, estimator->request->baseline) &&
            (!found || same_text(other.key.exit, cost->key.exit)))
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
    double tsc_hz = cost->origin.tsc_hz;

    line->vm = rate->vm;
    line->host = rate->origin ? rate->origin->file : NULL;
    row->key = cost->key;
    row->status = cost->status;
    row->reason = cost->reason;
    row->note = cost->note;
    row->variant = cost->variant;
    if (row->status != ROW_OK)
        return line;
    row->test.verdict = cost->verdict;
    row->upper_bound = flag_of(rate->is_total);
    line->cost_from = cost_in_words(cost);
    line->lower_bound = cost->source == SOURCE_LOWER_BOUND;
    line->rough = key_is_without_vm(&cost->key);
    line->user_exits_per_second = rate->mean;
    line->cores = cores_of(cost->cycles, tsc_hz, rate->mean);
    line->cores_if_shared = cores_of(cost->cycles_if_shared, tsc_hz, rate->mean);
    line->exceeds_vcpus = line->cores.value > fmax(rate->vcpus, 1);
    row->figures[COST] = cost->cycles;
    row->figures[SHARE] = interval_scaled(line->cores, 100);
    if (rate->peak > rate->mean.value)
        row->figures[PEAK_SHARE] = interval_scaled(cost->cycles, 100 * rate->peak / tsc_hz);
    if (baseline && !same_text(cost->key.mitigation, estimator->request->baseline)) {
        line->saving = saving_of(baseline, cost, rate->mean);
        line->rough |= key_is_without_vm(&baseline->key);
    }
    estimator->has_figure = true;
    estimator->has_baseline |= baseline != NULL;
    estimator->has_own_vmm |= cost->source < SOURCE_REAL_VMM && !key_is_without_vm(&cost->key);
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
    if (line->lower_bound)
        result_warn(estimator->result,
                    "LOWER BOUND: a cost is that on a cancelled exit, and the true one is higher.");
    if (line->rough)
        result_warn(estimator->result, ROUGH_WARNING);
    if (rate->caveat)
        result_warn(estimator->result, "%s", rate->caveat);
    if (rate->is_total)
        result_warn(estimator->result,
                    "UPPER BOUND: the rate counts all exits, and only those that "
                    "reach userspace pay. The true share can be many times smaller.");
}

/* Hosts share their costs, and so their errors, which therefore add up in full. */
static struct interval in_step(struct interval a, struct interval b)
{
    return (struct interval){a.value + b.value, a.low + b.low, a.high + b.high, NAN};
}

static void add_to_total(struct estimate_rows *total, const struct estimate_row *line)
{
    EACH(sum, *total) {
        if (!same_text(sum->row.key.mitigation, line->row.key.mitigation))
            continue;
        sum->user_exits_per_second =
            interval_sum(sum->user_exits_per_second, line->user_exits_per_second);
        sum->cores = in_step(sum->cores, line->cores);
        sum->saving = in_step(sum->saving, line->saving);
        sum->lower_bound |= line->lower_bound;
        sum->rough |= line->rough;
        sum->row.spread.results++;
        return;
    }
    struct estimate_row *sum = schema_new(&estimate_row_schema);
    PUSH(*total, sum);
    sum->row.key.mitigation = line->row.key.mitigation;
    sum->row.status = ROW_OK;
    sum->row.spread.results = 1;
    sum->user_exits_per_second = line->user_exits_per_second;
    sum->cores = line->cores;
    sum->saving = line->saving;
    sum->lower_bound = line->lower_bound;
    sum->rough = line->rough;
}

static void add_host(struct estimator *estimator, const struct exit_rate *sum)
{
    struct costs chosen = costs_choose(&estimator->costs, sum, false, estimator->request->any_cpu);

    EACH(cost, chosen) {
        if (cost.status != ROW_OK)
            continue;
        PUSH(estimator->body->hosts, price(estimator, &chosen, &cost, sum));
        add_to_total(&estimator->body->total,
                     estimator->body->hosts.items[estimator->body->hosts.count - 1]);
    }
    free(chosen.items);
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
    struct texts cpus = {0};

    EACH(cost, *costs) {
        texts_add_once(&cpus, cpu_words(cost.origin.cpu, cost.origin.family, cost.origin.model));
    }
    const char *words = texts_join(&cpus, " and ");
    *count = cpus.count;
    free(cpus.items);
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
            add_host(estimator, &sum);
        estimator->body->exit_rate += sum.mean.value;
        if (priced || !sum.origin || !models)
            continue;
        const struct host_record *host = &sum.origin->host;
        error_set(
            error,
            "%s is from %s, and the costs are from %s; measure on that model, or give --any-cpu",
            sum.origin->file, cpu_words(host->cpu, host->family, host->model), cpus);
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
                        cost.key.mitigation, cost.reason);
    }
    return FAIL(error, STATUS_USAGE,
                "no row has a cost per userspace exit; measure a mitigation at --site=vmm on an "
                "exit such as outl");
}

/* Several measurements are pooled as a fleet's are. */
static int gather_costs(struct estimator *estimator, struct error *error)
{
    const struct results *sources = &estimator->request->sources;
    struct fleet fleet;
    int status = STATUS_OK;

    fleet_open(&fleet);
    EACH(source, *sources) {
        struct costs unused = {0};
        bool is_pooled = sources->count > 1 && result_is_measured(source);
        if (!status && costs_add(is_pooled ? &unused : &estimator->costs, source, error))
            status = FAIL(error, STATUS_USAGE, "%s: %s", source->file, error->text);
        if (is_pooled)
            fleet_add(&fleet, source);
        else
            result_inherit(estimator->result, source);
        free(unused.items);
    }
    struct result *pooled = fleet_finish(&fleet);
    if (!status)
        status = costs_add(&estimator->costs, pooled, error);
    result_inherit(estimator->result, pooled);
    estimator->result->host.backend = pooled->host.backend;
    result_free(pooled);
    return status;
}

static void add_assumptions(const struct estimator *estimator)
{
    const struct exit_rate *rate = estimator->request->rates.items;
    struct texts *assumptions = &estimator->body->assumptions;

    PUSH(*assumptions, "The VM runs on a host like the measured one, and each userspace exit pays "
                       "the measured cost once.");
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

int estimate(const struct estimate_request *request, struct result **made, struct error *error)
{
    const struct exit_rates *rates = &request->rates;
    struct estimator estimator = {.request = request, .result = *made = result_new("estimate")};

    estimator.body = result_add_body(estimator.result, &estimate_schema);
    estimator.body->exit_rate = 0;
    estimator.body->upper_bound = FLAG_NO;
    EACH(rate, *rates) {
        if (rate.is_total)
            estimator.body->upper_bound = FLAG_YES;
        if (rates->count == 1 && rate.peak > rate.mean.value)
            estimator.body->peak_exit_rate = rate.peak;
    }
    int status = gather_costs(&estimator, error);
    if (request->sources.count == 1)
        result_copy_host(estimator.result, request->sources.items[0]);
    if (!status)
        status = add_rates(&estimator, error);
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
