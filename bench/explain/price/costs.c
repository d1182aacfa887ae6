/* The price table: the costs that results offer, and the choice among them. */
#include "bench/compare/records/comparison.h"
#include "bench/explain/price/price.h"

#define COMMONEST_REASON "io"

static enum cost_source source_of(const struct host_group *origin, const struct row *row)
{
    if (origin->key.kind == &compare_kind)
        return SOURCE_BOOTS;
    if (row->on_top_of)
        return row->quoted.basis == BASIS_ESTIMATE ? SOURCE_ESTIMATE : SOURCE_LOWER_BOUND;
    if (key_is_without_vm(&row->key))
        return same_text(row->key.exit, "syscall") ? SOURCE_SYSCALL : SOURCE_OTHER_WORK;
    if (row->key.reach == REACH_KVM_RUN)
        return SOURCE_LOWER_BOUND;
    return origin->key.kind->traits & KIND_IS_OF_REAL_VMM ? SOURCE_REAL_VMM : SOURCE_OWN_VMM;
}

static struct cost cost_of(const struct host_group *origin, const struct row *row)
{
    struct cost cost = {.origin = origin,
                        .row = row,
                        .source = source_of(origin, row),
                        .seconds = interval_scaled(row->figures[QUOTED_NS], 1e-9),
                        .seconds_if_shared = NO_FIGURE};

    if (row->quoted.basis == BASIS_MEASURED)
        cost.seconds_if_shared =
            interval_scaled(row->states[STATE_SHARED].cost, 1 / origin->tsc_hz);
    if (!quotes_cost(row) || !row_runs_in_vmm(row) || row->key.workload)
        cost.unusable = "it is not a cost per userspace exit";
    else if (quoted_on_top(row))
        cost.unusable = "it was measured on top of the kernel's barrier, which hides much of its "
                        "cost; a run of measure there adds a figure without that barrier";
    if (row->status != ROW_OK || cost.unusable)
        cost.source = SOURCE_NONE;
    return cost;
}

static double number_in(const struct properties *properties, const char *name)
{
    return strtod(or_else(property_find(properties, name), "nan"), NULL);
}

struct result *fleet_of_comparison(const struct result *comparison)
{
    const struct comparison *body = comparison_of(comparison);
    const struct properties *host = &body->host_in_common;
    struct result *fleet = result_new(&fleet_kind);
    struct host_group group = {.key = {.kind = &compare_kind,
                                       .cpu = property_find(host, "cpu"),
                                       .family = number_in(host, "family"),
                                       .model = number_in(host, "model")},
                               .results = 1,
                               .file = comparison->file};

    EACH(changed, body->rows) {
        bool is_whole =
            isnan(changed->cost.shift.value) || same_text(changed->key.mitigation, "none");
        const struct change *change = is_whole ? &changed->main : &changed->cost;
        const char *label = or_else(changed->column, "new");
        if (changed->per_user_exit != FLAG_YES || isnan(change->shift.value) ||
            changed->key.reach == REACH_KVM_RUN)
            continue;
        group.tsc_hz = changed->tsc_hz;
        PUSH(fleet_of(fleet)->groups, duplicate(&group, sizeof(group)));
        struct row *row = result_add_row(fleet);
        row->key = changed->key;
        row->key.mitigation = is_whole ? label
                                       : textf("%s (%s minus %s)", changed->key.mitigation, label,
                                               side_label(body, SIDE_OLD, label));
        row->status = ROW_OK;
        row->variant.unverified = changed->unverified;
        row->test.verdict = change->test.verdict;
        row->figures[COST] = change->shift;
        row->figures[QUOTED] = change->shift;
        row->figures[QUOTED_NS] = interval_scaled(change->shift, 1e9 / changed->unit_hz);
        row->quoted = (struct quoted_marks){choice_named(unit_names, changed->unit), changed->state,
                                            BASIS_MEASURED};
        if (same_text(changed->state, state_names[STATE_ALONE]))
            row->rounds = ROUNDS_ALONE;
        if (same_text(changed->state, state_names[STATE_SHARED]))
            row->rounds = ROUNDS_SELDOM_ALONE;
        row->spread.group = (double)fleet_of(fleet)->groups.count;
    }
    return fleet;
}

enum { CRITERIA = 12, HOST_LEVELS = 3 };

/* Each criterion outweighs all that follow it. host is NULL if the rate names none. */
static void rank(const struct cost *cost, const struct exit_rate *rate, const struct host_key *host,
                 double ranks[CRITERIA])
{
    const struct host_key *own = &cost->origin->key;
    const struct row *row = cost->row;
    const double criteria[CRITERIA] = {
        cost->source != SOURCE_NONE,
        host && same_cpu_model(own, host),
        !row->variant.unverified,
        row->rounds != ROUNDS_SELDOM_ALONE,
        cost->source,
        host && same_text(own->cpu, host->cpu),
        host && same_text(own->microcode, host->microcode),
        host && same_text(own->kernel, host->kernel),
        row->key.reach != REACH_KVM_RUN,
        rate->reason && key_stands_for(&row->key, rate->reason),
        key_stands_for(&row->key, COMMONEST_REASON) && cost->source != SOURCE_REAL_VMM,
        fmax(row->spread.results, 1) * fmax(row->user_exits, 1),
    };

    memcpy(ranks, criteria, sizeof(criteria));
}

static bool is_better(const struct cost *a, const struct cost *b, const struct exit_rate *rate,
                      const struct host_key *host)
{
    double a_ranks[CRITERIA], b_ranks[CRITERIA];
    size_t i = 0;

    rank(a, rate, host, a_ranks);
    rank(b, rate, host, b_ranks);
    while (i + 1 < CRITERIA && a_ranks[i] == b_ranks[i])
        i++;
    return a_ranks[i] > b_ranks[i];
}

/* Every host shares the first of these, and a host with its own kernel has the last to itself. */
static const char *host_level(const struct host_key *key, size_t level)
{
    const char *cpu = textf("%s\n%s", or_else(key->cpu, ""), or_else(key->microcode, ""));
    const char *levels[HOST_LEVELS] = {"", cpu, textf("%s\n%s", cpu, or_else(key->kernel, ""))};

    return levels[level];
}

/* Of the costs that are of one kind, each level keeps only the best. So a choice looks at few. */
static void file_cost(struct price_table *table, struct cost *cost)
{
    const struct host_key *key = &cost->origin->key;

    for (size_t level = 0; level < HOST_LEVELS; level++) {
        const char *host = host_level(key, level);
        const char *kind =
            textf("%s\n%s\n%s", host, host_key_text(key, SAME_CPU), key_text(&cost->row->key));
        /* Its place in the host's group, from 1. */
        size_t *place = (size_t *)index_slot(&table->places, kind);
        if (!*place)
            groups_add(&table->by_host, host, cost);
        struct group *group = groups_find(&table->by_host, host);
        if (!*place)
            *place = group->count;
        else if (is_better(cost, group->items[*place - 1], &(struct exit_rate){0}, NULL))
            group->items[*place - 1] = cost;
    }
}

void prices_add(struct price_table *table, const struct result *fleet)
{
    EACH(row, fleet->rows) {
        const struct host_group *group = group_of_row(fleet, row);
        if (!group || !(group->tsc_hz > 0) || !row->key.mitigation || row_is_baseline(row))
            continue;
        struct cost cost = cost_of(group, row);
        PUSH(table->all, duplicate(&cost, sizeof(cost)));
        file_cost(table, table->all.items[table->all.count - 1]);
    }
}

static bool is_wanted(const struct cost *cost, struct wanted_costs wanted,
                      const struct host_key *host)
{
    if (host && !wanted.any_cpu && !same_cpu_model(&cost->origin->key, host))
        return false;
    if (wanted.core_type && !same_text(cost->origin->key.core_type, wanted.core_type))
        return false;
    return !wanted.exit || same_text(cost->row->key.exit, wanted.exit);
}

struct costs costs_choose(const struct price_table *table, struct wanted_costs wanted)
{
    const struct result *origin = wanted.rate->origin;
    struct host_key key = origin ? host_key_of(origin) : (struct host_key){0};
    const struct host_key *host = origin ? &key : NULL;
    SCOPED(index) by_name = {0};
    SCOPED(texts) names = {0};
    struct costs best = {0};

    for (size_t level = 0; level < HOST_LEVELS; level++) {
        const struct group *group = groups_find(&table->by_host, host_level(&key, level));
        if (!group)
            continue;
        EACH_OF(const struct cost, cost, group) {
            if (!is_wanted(cost, wanted, host))
                continue;
            void **chosen = index_slot(&by_name, cost->row->key.mitigation);
            if (!*chosen)
                PUSH(names, cost->row->key.mitigation);
            if (!*chosen || is_better(cost, *chosen, wanted.rate, host))
                *chosen = (void *)cost;
        }
    }
    EACH(name, names) {
        PUSH(best, *index_slot(&by_name, name));
    }
    return best;
}

struct costs costs_on_every_exit(const struct price_table *table, const struct costs *best)
{
    SCOPED(index) winners = {0};
    struct costs chosen = {0};

    EACH(cost, *best) {
        *index_slot(&winners, cost->row->key.mitigation) = (void *)cost;
    }
    EACH(cost, table->all) {
        const struct row_key *own = &cost->row->key;
        const struct cost *winner = index_find(&winners, own->mitigation);
        /*
         * A real VMM's reasons share its one rate, and a cancelled exit is in the figure without
         * the barrier already. A cost with no VM is shown only for want of any other.
         */
        bool stands_alone = cost->origin->key.kind->traits & KIND_IS_OF_REAL_VMM ||
                            own->reach == REACH_KVM_RUN || key_is_without_vm(own);
        bool is_same_run = winner && winner->origin->file == cost->origin->file &&
                           winner->origin->number == cost->origin->number;
        if (is_same_run && (!stands_alone || winner == cost))
            PUSH(chosen, cost);
    }
    return chosen;
}

const char *cost_in_words(const struct cost *cost)
{
    static const char *const sources[] = {
        [SOURCE_NONE] = "no figure",
        [SOURCE_OTHER_WORK] = "rough: the cost in a loop with no VM",
        [SOURCE_SYSCALL] = "rough: the cost on a system call, with no VM",
        [SOURCE_LOWER_BOUND] = "a lower bound from the cancelled exit",
        [SOURCE_ESTIMATE] = "the estimate without the kernel's barrier",
        [SOURCE_OWN_VMM] = "the cost in exitbench's own VMM",
        [SOURCE_REAL_VMM] = "the cost in a real VMM",
        [SOURCE_BOOTS] = "the difference between two sides",
    };
    const struct host_group *group = cost->origin;

    if (group->results == 1 && group->file)
        return textf("%s, from %s", sources[cost->source], basename(group->file));
    return textf("%s, from %.0f results (group %.0f)", sources[cost->source], group->results,
                 group->number);
}

const struct cost *cost_for_action(const struct costs *chosen, enum kernel_action action)
{
    const struct cost *found = NULL;

    EACH(cost, *chosen) {
        const struct row *row = cost->row;
        /* KVM swaps SPEC_CTRL on every exit, so that is no cost for a userspace exit alone. */
        bool is_usable = cost->source || (action == RUNS_SPEC_CTRL_SWAP && quotes_cost(row));
        if (!is_usable || !action || row->variant.unverified ||
            action_of_mitigation(row->key.mitigation) != action)
            continue;
        if (!found || same_text(row->key.mitigation, mitigation_of_action(action)))
            found = cost;
    }
    return found;
}
