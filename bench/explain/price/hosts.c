/* What the kernel's barrier costs each host of a fleet, and what the BHB clear would save. */
#include "bench/explain/price/price.h"

enum { DEAREST_VMS = 10 };

const char *host_of_file(const char *file)
{
    static const char *const endings[] = {".watch.json",   "-watch.json", ".measure.json",
                                          "-measure.json", ".json",       ""};
    /* file_name() numbers the files that have one name. */
    const char *number = ends_with(file, ")") ? or_else(strrchr(file, ' '), "") : "";
    const char *name = textf("%.*s", (int)(strlen(file) - strlen(number)), file);
    size_t i = 0;

    while (!ends_with(name, endings[i]))
        i++;
    return textf("%.*s%s", (int)(strlen(name) - strlen(endings[i])), name, number);
}

/* The label of its watch, or the name of its file. */
static const char *host_name(const struct result *result)
{
    const char *stem = host_of_file(or_else(result->file, "this host"));

    return result->kind == &watch_kind ? or_else(result->label, stem) : stem;
}

enum protection protection_of(const struct result *watch, const char **reason)
{
    const struct host_record *host = &watch->host;
    const char *state = property_find(&host->vulnerabilities, "vmscape");
    enum effect_verdict effect = watch->kernel_barrier.effect;
    struct kernel_barrier barrier = kernel_barrier_of(host);

    if (barrier.is_ibpb && effect == EFFECT_ABSENT) {
        *reason = "the kernel reports a barrier, but a real exit left the predictor as it was";
        return NO_EFFECT;
    }
    if (barrier.is_ibpb && says_ibpb_is_disabled(host) && effect != EFFECT_SHOWN) {
        *reason = "the kernel reports a barrier, but also that IBPB is disabled; measure there";
        return PROTECTION_UNKNOWN;
    }
    if (same_text(state, "Not affected"))
        return NOT_AFFECTED;
    if (same_text(state, "Vulnerable"))
        return UNPROTECTED;
    if (barrier.words)
        return PROTECTED;
    *reason = state ? textf("this release of exitbench does not know the text '%s'", state)
                    : "its kernel does not report on VMSCAPE, so it may be too old for the fix";
    return PROTECTION_UNKNOWN;
}

static struct cores_used *cores_used_at(const struct payer *payer, const struct costs *chosen,
                                        const struct exit_rate *rate)
{
    const struct cost *paid = cost_for_action(chosen, barrier_action(payer)),
                      *clear = cost_for_action(chosen, RUNS_BHB_LONG);
    const struct cost *barrier = cost_for_action(chosen, RUNS_IBPB);
    struct cores_used *used = schema_new(&cores_used_schema);
    const char *name = host_name(rate->origin);

    used->host = rate->origin->file;
    used->vm = rate->vm;
    used->name = rate->vm ? textf("%s: %s", name, rate->vm) : name;
    used->usage.user_exits_per_second = rate->mean;
    used->mitigated = payer->barrier.words;
    used->protection = protection_of(rate->origin, &used->doubt);
    used->qualifies = flag_of(payer->bhi_ctrl == FLAG_YES);
    if (used->protection == UNPROTECTED && barrier)
        used->would_take = usage_of(barrier, rate, ON_USER_EXIT).cores;
    if (!used->mitigated)
        return used;
    if (!paid) {
        used->reason = "no result from its CPU model has the cost of that barrier by itself";
        return used;
    }
    used->usage = usage_of(paid, rate, exits_paying(payer, barrier_action(payer)));
    if (clear && clear != paid && !saving_obstacle(payer, barrier_action(payer), RUNS_BHB_LONG))
        used->usage.saving = saving_of(paid, clear, rate->mean);
    return used;
}

static void add_to_sums(struct fleet_summary *summary, const struct cores_used *host,
                        bool misses_vms)
{
    summary->host_count++;
    summary->in_state[host->protection]++;
    summary->vms += or_zero(host->vms);
    summary->covered_vms += host->reason ? 0 : or_zero(host->vms);
    summary->online_cpus += host->online_cpus;
    summary->mitigated += host->mitigated ? 1 : 0;
    summary->qualifying += host->qualifies == FLAG_YES ? 1 : 0;
    summary->unpriced += host->reason ? 1 : 0;
    summary->uncounted += host->counted == FLAG_NO ? 1 : 0;
    /* What was not seen, or not understood, may cost something. */
    summary->usage.lower_bound |=
        host->reason || host->protection == PROTECTION_UNKNOWN || (host->mitigated && misses_vms);
    usage_add(&summary->usage, host->usage);
}

static void add_host(struct fleet_summary *summary, const struct price_table *table,
                     const struct result *watch)
{
    struct exit_rate sum;
    bool is_counted = rate_of_watch(watch, &sum);
    SCOPED(costs) chosen = costs_choose(table, (struct wanted_costs){.rate = &sum});
    SCOPED(exit_rates) rates = {0};
    struct payer payer = payer_of_host(&watch->host);

    if (!is_counted)
        sum.mean = NO_FIGURE;
    rates_add(&rates, watch);
    bool misses_vms = !is_counted || rates.count < watch_of(watch)->rows.count;
    struct cores_used *host = cores_used_at(&payer, &chosen, &sum);
    PUSH(summary->hosts, host);
    host->counted = flag_of(is_counted);
    host->vms = is_counted ? (double)rates.count : NAN;
    host->cpu = watch->host.cpu;
    host->time = watch->time;
    host->seconds = watch->method.seconds;
    host->online_cpus = watch_of(watch)->online_cpus;
    host->share = interval_scaled(host->usage.cores, 100 / host->online_cpus);
    host->usage.lower_bound |= is_counted && misses_vms && host->mitigated;
    add_to_sums(summary, host, misses_vms);
    EACH(rate, rates) {
        if (isfinite(host->usage.cores.value))
            PUSH(summary->dearest_vms, cores_used_at(&payer, &chosen, &rate));
    }
}

static int worst_first(const void *a, const void *b)
{
    const struct cores_used *first = *(struct cores_used *const *)a;
    const struct cores_used *second = *(struct cores_used *const *)b;
    double x = fmax(first->usage.cores.value, -1), y = fmax(second->usage.cores.value, -1);

    if (!first->vm && first->protection != second->protection)
        return first->protection > second->protection ? 1 : -1;
    if (x == y)
        return strcmp(first->name, second->name);
    return x < y ? 1 : -1;
}

void summarise_hosts(struct fleet_summary *summary, const struct inputs *inputs)
{
    *summary = (struct fleet_summary){0};
    schema_blank(&usage_schema, &summary->usage);
    EACH(watch, inputs->watches) {
        add_host(summary, &inputs->table, watch);
    }
    SORT(summary->hosts, worst_first);
    SORT(summary->dearest_vms, worst_first);
    summary->dearest_vms.count = LEAST(summary->dearest_vms.count, DEAREST_VMS);
}

static const char *named_host(const struct result *result)
{
    return textf("%s\n%s", host_name(result), setup_of(result));
}

static void file_host(struct index *hosts, struct result *watch)
{
    *index_slot(hosts, named_host(watch)) = watch;
    if (watch->boot_id)
        *index_slot(hosts, boot_of(watch)) = watch;
    if (!watch_of(watch)->is_absent)
        *index_slot(hosts, setup_of(watch)) = watch;
}

void add_unwatched(struct results *watches, const struct results *measurements)
{
    SCOPED(index) hosts = {0};

    EACH(watch, *watches) {
        file_host(&hosts, watch);
    }
    EACH(measured, *measurements) {
        bool is_of_a_host = result_is(measured, KIND_IS_MEASURED) &&
                            !result_is(measured, KIND_IS_DERIVED) &&
                            (measured->boot_id || measured->host.vulnerabilities.count);
        /* One with no file was measured just now, on the watched host. */
        if (!is_of_a_host || !measured->file)
            continue;
        /* Without the id of its boot, it could be from any watched host that is like it. */
        struct result *watch = index_find(&hosts, named_host(measured));
        if (!watch)
            watch = index_find(&hosts, or_else(boot_of(measured), setup_of(measured)));
        if (!watch) {
            watch = result_new(&watch_kind);
            watch->host = measured->host;
            watch_of(watch)->is_absent = true;
            watch->file = measured->file;
            watch->time = measured->time;
            watch->boot_id = measured->boot_id;
            watch->label = host_name(measured);
            PUSH(*watches, watch);
            file_host(&hosts, watch);
        }
        if (measured->kernel_barrier.effect && watch->kernel_barrier.effect != EFFECT_ABSENT)
            watch->kernel_barrier = measured->kernel_barrier;
    }
}
