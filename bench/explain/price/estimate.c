/* A row for each VM and mitigation, and their sums by host and in all. */
#include "bench/explain/price/price.h"

enum { MOST_HOSTS_NAMED = 20 };

struct estimator {
    const struct estimate_request *request;
    struct result *result;
    struct estimate_body *body;
    const struct price_table *table;
    bool has_figure, has_baseline;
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
    const struct row *row = cost->row;

    return action_of_mitigation(same_text(row->key.mitigation, "auto") ? row->variant.stands_for
                                                                       : row->key.mitigation);
}

static const struct cost *baseline_for(const struct estimator *estimator,
                                       const struct costs *chosen, const struct cost *cost)
{
    const struct cost *found = NULL;

    if (!estimator->request->baseline)
        return NULL;
    EACH(other, *chosen) {
        if (other->source && same_text(other->row->key.mitigation, estimator->request->baseline) &&
            (!found || same_text(other->row->key.exit, cost->row->key.exit)))
            found = other;
    }
    return found;
}

static struct estimate_row *price(struct estimator *estimator, const struct costs *chosen,
                                  const struct cost *cost, const struct exit_rate *rate)
{
    struct estimate_row *line = schema_new(&estimate_row_schema);
    const struct cost *baseline = baseline_for(estimator, chosen, cost);
    struct row *row = &line->row;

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
    row->test.verdict = cost->row->test.verdict;
    row->quoted = cost->row->quoted;
    row->figures[QUOTED] = cost->row->figures[QUOTED];
    row->figures[QUOTED_NS] = cost->row->figures[QUOTED_NS];
    const struct payer *payer = payer_for(estimator, cost, rate);
    uint32_t exits = exits_paying(payer, action_of(cost));
    if (payer->is_known)
        line->applies =
            flag_of(exits || !saving_obstacle(payer, barrier_action(payer), action_of(cost)));
    line->upper_bound = flag_of(rate->is_total && !(exits & ON_VM_EXIT));
    line->cost_from = cost_in_words(cost);
    line->usage = usage_of(cost, rate, exits);
    line->cores_if_shared = interval_product(cost->seconds_if_shared, rate_of_exits(rate, exits));
    line->exceeds_vcpus = line->usage.cores.value > fmax(rate->vcpus, 1);
    row->figures[COST] = interval_scaled(cost->seconds, cost->origin->tsc_hz);
    row->figures[SHARE] = interval_scaled(line->usage.cores, 100);
    if (rate->peak > rate->mean.value && line->usage.events_per_second == rate->mean.value)
        row->figures[PEAK_SHARE] = interval_scaled(cost->seconds, 100 * rate->peak);
    if (baseline && !same_text(cost->row->key.mitigation, estimator->request->baseline)) {
        line->no_saving = saving_obstacle(payer, action_of(baseline), action_of(cost));
        if (!line->no_saving && !same_state(baseline->row, cost->row))
            line->no_saving = "the core was alone for one of the two costs and not for the other";
        line->usage.saving = line->no_saving ? NO_FIGURE : saving_of(baseline, cost, rate->mean);
        line->usage.rough |= key_is_without_vm(&baseline->row->key);
    }
    estimator->has_figure = true;
    estimator->has_baseline |= baseline != NULL;
    estimator->body->has_own_vmm |=
        cost->source < SOURCE_REAL_VMM && !key_is_without_vm(&cost->row->key);
    return line;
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
    sum->vms = or_zero(sum->vms) + line->vms;
    sum->row.key.mitigation = line->row.key.mitigation;
    sum->row.status = ROW_OK;
    sum->row.spread.results = or_zero(sum->row.spread.results) + 1;
    usage_add(&sum->usage, line->usage);
}

static void add_host(struct estimator *estimator, const struct exit_rate *sum, size_t vms)
{
    SCOPED(costs) chosen =
        costs_choose(estimator->table,
                     (struct wanted_costs){.rate = sum, .any_cpu = estimator->request->any_cpu});

    EACH(cost, chosen) {
        if (!cost->source)
            continue;
        struct estimate_row *line = price(estimator, &chosen, cost, sum);
        line->vms = (double)vms;
        PUSH(estimator->body->hosts, line);
        add_to_total(&estimator->body->total, line);
    }
}

/* False if no cost is from its CPU. */
static bool add_rate(struct estimator *estimator, const struct exit_rate *rate)
{
    bool every_exit = estimator->request->rates.count == 1 && !rate->vm && !rate->reason;
    SCOPED(costs) best =
        costs_choose(estimator->table,
                     (struct wanted_costs){.rate = rate, .any_cpu = estimator->request->any_cpu});
    SCOPED(costs) all =
        every_exit ? costs_on_every_exit(estimator->table, &best) : (struct costs){0};
    const struct costs *chosen = every_exit ? &all : &best;

    EACH(cost, *chosen) {
        struct estimate_row *line = price(estimator, chosen, cost, rate);
        PUSH(estimator->body->rows, line);
        if (line->upper_bound == FLAG_YES)
            estimator->body->upper_bound = FLAG_YES;
    }
    if (rate->caveat)
        result_warn(estimator->result, "%s", rate->caveat);
    return chosen->count > 0;
}

static const char *cpus_of(const struct price_table *table, size_t *count)
{
    SCOPED(texts) cpus = {0};

    EACH(cost, table->all) {
        struct host_key model = cost->origin->key;
        model.core_type = NULL;
        texts_add_once(&cpus, host_in_words(&model, SAME_CPU, NULL));
    }
    *count = cpus.count;
    return texts_join(&cpus, " and ");
}

static int add_rates(struct estimator *estimator)
{
    const struct exit_rates *rates = &estimator->request->rates;
    size_t models, unpriced = 0;
    const char *cpus = cpus_of(estimator->table, &models);
    struct exit_rate sum;

    for (size_t first = 0, count; first < rates->count; first += count) {
        count = rates_of_host(rates, first, &sum);
        if (!sum.origin && models > 1 && !estimator->request->any_cpu)
            return REFUSE("the costs are from %s, and the rate does not say which it is for; give "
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
            "%s is from %s, and the costs are from %s; measure on that model, or give --any-cpu",
            sum.origin->file, host_in_words(&host, SAME_CPU, NULL), cpus);
        if (++unpriced <= MOST_HOSTS_NAMED)
            result_warn(estimator->result, "Left out: %s.", error_text());
    }
    if (unpriced > MOST_HOSTS_NAMED)
        result_warn(estimator->result, "Left out for the same reason: %zu more of the hosts.",
                    unpriced - MOST_HOSTS_NAMED);
    if (estimator->has_figure)
        return STATUS_OK;
    if (unpriced)
        return STATUS_USAGE;
    EACH(cost, estimator->table->all) {
        if (quoted_on_top(cost->row))
            return REFUSE("%s has no cost that can be used: %s", cost->row->key.mitigation,
                          cost->unusable);
    }
    return REFUSE("no row has a cost per userspace exit; measure a mitigation at --site=vmm on an "
                  "exit such as outl");
}

int check_cost_source(const struct result *source)
{
    if (!result_is(source, KIND_HAS_COSTS))
        return REFUSE("%s: it is a result of kind '%s', with no cost per exit; give one saved by "
                      "measure or by wrap, or a fleet or comparison of those",
                      source->file, source->kind->name);
    bool has_clock = source->kind != &fleet_kind;
    for (size_t i = 0; !has_clock && i < fleet_of(source)->groups.count; i++)
        has_clock = fleet_of(source)->groups.items[i]->tsc_hz > 0;
    if (!has_clock)
        return REFUSE("%s: this fleet has no TSC rates, so cycles cannot become time; give the "
                      "results that it was made from",
                      source->file);
    if (result_is(source, KIND_IS_MEASURED) && !(source->host.tsc_hz > 0))
        return REFUSE("%s: field \"host.tsc_hz\" is missing, so cycles cannot become time; give "
                      "the file as --save wrote it",
                      source->file);
    return STATUS_OK;
}

int estimate(const struct inputs *inputs, struct estimate_request *request, struct result **made)
{
    const struct exit_rates *rates = &request->rates;
    struct estimator estimator = {
        .request = request, .result = *made = result_new(&estimate_kind), .table = &inputs->table};
    bool has_watch = false;

    EACH(watch, inputs->watches) {
        rates_add(&request->rates, watch);
        has_watch |= !watch_of(watch)->is_absent;
    }
    estimator.body = estimate_of(estimator.result);
    estimator.body->exit_rate = 0;
    estimator.body->upper_bound = FLAG_NO;
    EACH(rate, *rates) {
        estimator.body->counts_all_exits |= rate.is_total;
        estimator.body->has_rate_interval |= isfinite(rate.mean.high) != 0;
        estimator.body->is_from_wrap |= rate.origin && result_is(rate.origin, KIND_IS_OF_REAL_VMM);
        estimator.body->log_seconds = rate.vm ? 0 : rate.seconds;
        if (rates->count == 1 && rate.peak > rate.mean.value)
            estimator.body->peak_exit_rate = rate.peak;
    }
    estimator.result->host.backend = inputs->pooled->host.backend;
    if (inputs->sources.count == 1)
        estimator.result->host = inputs->sources.items[0]->host;
    TRY(add_rates(&estimator));
    estimator.body->vms = (double)rates->count;
    if (has_watch)
        summarise_hosts(&estimator.body->summary, inputs);
    inputs_warn(inputs, estimator.result);
    if (request->baseline && !estimator.has_baseline)
        return REFUSE("no result has a usable cost of '%s' to take as --baseline; name one of the "
                      "rows that have",
                      request->baseline);
    estimator.result->baseline = request->baseline;
    estimator.body->any_cpu = request->any_cpu;
    return STATUS_OK;
}
