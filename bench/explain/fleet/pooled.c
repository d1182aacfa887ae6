/* Makes one row of each pool, with its interval across results and its outliers. */
#include "bench/explain/fleet/pooled.h"

#include "bench/measure/figures/figures.h"

/* An outlier is this many robust deviations from its group's median, and far enough to matter. */
#define OUTLIER_DEVIATIONS 3.5
#define OUTLIER_SHARE 0.05
#define OUTLIER_CYCLES 10
enum { OUTLIERS_NEED = 4 };

struct fleet fleet_open(void)
{
    return (struct fleet){result_new(&fleet_kind), {.level = SAME_SETUP}};
}

void fleet_add(struct fleet *fleet, struct result *result)
{
    pools_add(&fleet->pools, result, fleet->result);
}

static void find_outliers(struct spread *spread, const struct series *values,
                          const struct texts *files)
{
    double median, deviation = robust_deviation(values->items, values->count, &median);
    double reach =
        fmax(OUTLIER_DEVIATIONS * deviation, fmax(OUTLIER_SHARE * fabs(median), OUTLIER_CYCLES));

    EACH_AT(value_at, value, *values) {
        struct outlier outlier = {files->items[value_at], value};
        spread->lowest = fmin(spread->lowest, value);
        spread->highest = fmax(spread->highest, value);
        if (values->count >= OUTLIERS_NEED && fabs(value - median) > reach)
            PUSH(spread->outliers, duplicate(&outlier, sizeof(outlier)));
    }
}

static double value_of(const struct run *run, const void *metric)
{
    return run->values[*(const enum metric *)metric];
}

/* In TSC cycles, as a row keeps it. */
static double shared_cost_of(const struct run *run, UNUSED const void *choice)
{
    const struct host_record *host = &run->result->host;
    double cost = run->states[STATE_SHARED].cost.value;

    return run->quoted.unit == UNIT_CORE ? cost * host->tsc_hz / host->core_hz : cost;
}

/* An interval is across boots, or across the runs where there is only one boot. */
static const struct series *evidence_in(const struct readings *readings)
{
    return readings->by_boot.count >= 2 ? &readings->by_boot : &readings->values;
}

static void note_steps(struct row *row, const struct readings *readings)
{
    SCOPED(steps) steps = find_steps(readings->values.items, readings->values.count);

    if (steps.count)
        remark(&row->note,
               "its %s steps at %s, so this figure averages unlike runs; the trend command shows "
               "them apart",
               row->spread.metric, or_else(readings->files.items[steps.items[0]], "one run"));
}

static void summarise_runs(struct row *row, const struct pool *pool)
{
    struct readings readings[METRICS] = {0};
    struct series set[METRICS];
    enum metric metric = row_main_metric(row);

    for (enum metric m = 0; m < METRICS; m++) {
        if (metrics[m].traits & METRIC_POOLED)
            readings[m] = pool_readings(pool, m, value_of, &m);
        set[m] = *evidence_in(&readings[m]);
    }
    summarise_series(row, set, trimmed_centre);
    SCOPED(readings) shared = pool_readings(pool, COST, shared_cost_of, NULL);
    if (shared.values.count >= 2)
        row->states[STATE_SHARED].cost = across_values(evidence_in(&shared), NULL, trimmed_centre);
    row->spread.boots = (double)readings[metric].by_boot.count;
    if (row->spread.boots < row->spread.results)
        remark(&row->note, "the %.0f results of group %.0f are from %.0f boot%s",
               row->spread.results, row->spread.group, row->spread.boots,
               row->spread.boots > 1 ? "s" : "");
    if (metric == CYCLES && row->quoted.unit && !pool->row->runs[CYCLES].count)
        metric = QUOTED;
    if (metric == CYCLES)
        row->figures[QUOTED] = row->figures[CYCLES];
    if (quotes_cost(row) && metric != RATE)
        row->test = test_of(row->figures[QUOTED], INTERVAL_LEVEL);
    row->spread.metric = metrics[metric].name;
    find_outliers(&row->spread, &readings[metric].values, &readings[metric].files);
    note_steps(row, &readings[metric]);
    for (enum metric m = 0; m < METRICS; m++)
        readings_free(&readings[m]);
}

/* It says what ran as the pool's first row does, and leaves out that row's launches and counts. */
static struct row *add_row(struct result *result, const struct pool *pool)
{
    const struct row *first = pool->row;
    struct row *row = result_add_row(result);

    row->key = first->key;
    row->status = first->status;
    row->reason = first->reason;
    row->variant = first->variant;
    row->code.sha256 = first->code.bytes ? first->code.sha256 : NULL;
    row->control_guest = first->control_guest;
    row->rounds = first->rounds;
    row->quoted = first->quoted;
    row->finding = first->finding;
    row->unit = first->unit;
    row->note = first->note;
    row->on_top_of = first->on_top_of;
    row->spread.group = pool->group->number;
    row->spread.results = 0;
    if (row->status != ROW_OK)
        return row;
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (metrics[metric].traits & METRIC_POOLED || metric == INDUCED)
            row->figures[metric] = first->figures[metric];
    const struct run *own = pool->runs.items;
    struct interval shared = own->states[STATE_SHARED].cost;
    row->states[STATE_SHARED].cost =
        interval_scaled(shared, shared_cost_of(own, NULL) / shared.value);
    EACH(run, pool->runs) {
        row->spread.results +=
            run.row ? (double)MOST(run.row->runs[row_main_metric(first)].count, 1) : 1;
        row->user_exits += or_zero(run.user_exits);
    }
    /* A lone result keeps its own interval and verdict. */
    if (row->spread.results >= 2)
        summarise_runs(row, pool);
    else
        row->test.verdict = first->test.verdict;
    return row;
}

/* Rows without a figure stand for their key only where no other has one. */
static void add_rows_of_key(struct result *result, const struct pool *first)
{
    struct row *shown = NULL;
    size_t without_figure = 0;

    for (const struct pool *pool = first; pool; pool = pool->next) {
        if (pool->row->status == ROW_OK)
            shown = add_row(result, pool);
        else
            without_figure += pool->runs.count;
    }
    if (!shown)
        add_row(result, first);
    else if (without_figure)
        remark(&shown->note, "%zu results of group %.0f gave no figure", without_figure,
               first->group->number);
}

static int by_group(const void *a, const void *b)
{
    const struct pool *x = *(struct pool *const *)a, *y = *(struct pool *const *)b;

    if (x->group != y->group)
        return x->group->number < y->group->number ? -1 : 1;
    return x->number < y->number ? -1 : 1;
}

struct result *fleet_finish(struct fleet *fleet)
{
    struct result *result = fleet->result;
    struct pools *pools = &fleet->pools;

    fleet_of(result)->groups = pools->groups;
    result->host.backend = "unknown";
    EACH_AT(group_at, group, fleet_of(result)->groups) {
        bool alike = group_at == 0 || same_text(group->key.backend, result->host.backend);
        result->host.backend = alike ? or_else(group->key.backend, "unknown") : "mixed";
    }
    SORT(pools->all, by_group);
    EACH(pool, pools->all) {
        sort_runs(&pool->runs);
    }
    EACH(pool, pools->all) {
        if (pool == pools_find(pools, pool->key))
            add_rows_of_key(result, pool);
    }
    return result;
}
