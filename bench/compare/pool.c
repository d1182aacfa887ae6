/* Sorts rows into pools, and counts neither a repeated run nor a boot twice. */
#include "bench/compare/pool.h"

#include "bench/measure/figures/quoted.h"

enum { MAX_REPEATS_NAMED = 60 };

static struct host_group *group_of(struct pools *pools, const struct result *result)
{
    struct host_key key = host_key_of(result);
    struct host_group **place =
        (struct host_group **)index_slot(&pools->by_host, host_key_text(&key, pools->level));

    while (*place && pools->level == SAME_SETUP &&
           tsc_rates_differ((*place)->tsc_hz, result->host.tsc_hz))
        place = &(*place)->next;
    if (!*place) {
        struct host_group group = {.key = key,
                                   .number = (double)pools->groups.count + 1,
                                   .tsc_hz = result->host.tsc_hz,
                                   .file = result->file};
        PUSH_ALL(group.vulnerabilities, result->host.vulnerabilities);
        if (result->host.features.count)
            group.bhi_ctrl = flag_of(texts_have(&result->host.features, "BHI_CTRL"));
        *place = duplicate(&group, sizeof(group));
        PUSH(pools->groups, *place);
    }
    return *place;
}

static struct run run_of(const struct result *result, const struct row *row)
{
    struct run run = {.result = result,
                      .rounds = row->rounds,
                      .quoted = row->quoted,
                      .effect = row->finding.effect,
                      .has_route_call = row->variant.route && !(row->plain && quotes_cost(row)),
                      .user_exits = as_number(row->counts.user_exits),
                      .iterations = as_number(row->counts.iterations),
                      .launch_count = row_figures_in(row, STATE_ALL).launch_count,
                      .rate = row->figures[RATE]};

    for (enum metric metric = 0; metric < METRICS; metric++)
        run.values[metric] = row->figures[metric].value;
    if (row->has_wrong_share)
        run.values[QUOTED_PERCENT] = NAN;
    for (enum core_state state = 0; state < STATES; state++) {
        struct interval quoted =
            state == row_leading_state(row) ? row->figures[QUOTED] : quoted_in(result, row, state);
        run.states[state] = (struct run_state){
            quotes_cost(row) ? round_trip_in(result, row, state) : quoted,
            quotes_cost(row) ? quoted : NO_FIGURE, row_figures_in(row, state).launch_count};
    }
    /* A figure without the kernel's barrier exists only for the state that its run quotes. */
    if (row->quoted.basis > BASIS_MEASURED && row_leading_state(row) != STATE_SHARED)
        run.states[STATE_SHARED] = (struct run_state){NO_FIGURE, NO_FIGURE, 0};
    return run;
}

static struct pool *pool_for(struct pools *pools, const struct host_group *group,
                             const struct result *result, const struct row *row)
{
    const char *key = pools->key_of ? pools->key_of(result, row)
                                    : textf("%.0f\n%s", group->number, key_text(&row->key));
    const char *variant =
        textf("%s\n%s", host_key_text(&group->key, SAME_CPU), row_status_names[row->status]);
    if (row->status == ROW_OK)
        variant = textf("%s\n%s\n%s", variant, row->key.mitigation, variant_text(row));
    if (row->status == ROW_OK && !pools->key_of)
        variant = textf("%s\n%d %d %d", variant, row_leading_state(row), row->quoted.unit,
                        row->quoted.basis);
    struct pool **own =
        (struct pool **)index_slot(&pools->by_variant, textf("%s\n%s", key, variant));
    if (*own)
        return *own;
    *own = duplicate(&(struct pool){group, row, key, variant, .number = pools->all.count},
                     sizeof(**own));
    PUSH(pools->all, *own);
    struct pool **last = (struct pool **)index_slot(&pools->by_key, key);
    while (*last)
        last = &(*last)->next;
    *last = *own;
    return *own;
}

bool pools_add(struct pools *pools, struct result *result, struct result *into)
{
    const char **first = (const char **)index_slot(&pools->seen, run_identity(result));
    bool needs_rows = result->source != NULL;

    if (*first && into->warnings.count < MAX_REPEATS_NAMED)
        result_warn(into, "%s is the same run as %s, so it counts once.", result->file, *first);
    if (*first)
        return false;
    *first = or_else(result->file, "a file");
    struct host_group *group = group_of(pools, result);
    group->results++;
    pools->results++;
    EACH(row, result->rows) {
        struct pool *pool = pool_for(pools, group, result, row);
        struct run run = run_of(result, row);
        run.row = pool->row == row || result->source ? row : NULL;
        run.pool = pool;
        run.order = pools->results;
        needs_rows |= run.row != NULL;
        PUSH(pool->runs, run);
    }
    result_drop_document(result);
    if (!needs_rows)
        result_drop_rows(result);
    return true;
}

struct pool *pools_find(struct pools *pools, const char *key)
{
    return index_find(&pools->by_key, key);
}

static int by_time(const void *a, const void *b)
{
    const struct run *x = a, *y = b;
    int by_text = strcmp(or_else(x->result->time, ""), or_else(y->result->time, ""));

    return by_text ? by_text : compare_numbers((double)x->order, (double)y->order);
}

void sort_runs(struct runs *runs)
{
    SORT(*runs, by_time);
}

static struct series means_by_boot(const struct series *values, const struct texts *boots)
{
    struct series means = {allocate(values->count, sizeof(double)), 0};
    SCOPED(series) sizes = {allocate(values->count, sizeof(double)), 0};
    SCOPED(index) places = {0};

    EACH_AT(value_at, value, *values) {
        const char *boot = boots->items[value_at];
        void *own_place = NULL, **place = boot ? index_slot(&places, boot) : &own_place;
        if (!*place)
            *place = &means.items[means.count++];
        double *mean = *place, *size = &sizes.items[mean - means.items];
        *size += 1;
        *mean += (value - *mean) / *size;
    }
    return means;
}

struct readings pool_readings(const struct pool *pool, enum metric metric,
                              double (*value_of)(const struct run *run, const void *choice),
                              const void *choice)
{
    struct readings readings = {0};
    SCOPED(texts) boots = {0};

    EACH(run, pool->runs) {
        double figure = value_of(&run, choice);
        struct series own = {&figure, 1};
        if (run.row && run.row->runs[metric].count)
            own = run.row->runs[metric];
        EACH(value, own) {
            if (!isfinite(value))
                continue;
            PUSH(readings.values, value);
            PUSH(readings.files, run.result->file);
            PUSH(boots, run.result->boot_id);
        }
    }
    readings.by_boot = means_by_boot(&readings.values, &boots);
    return readings;
}

void readings_free(struct readings *readings)
{
    release(readings->values.items);
    release(readings->by_boot.items);
    release(readings->files.items);
}
