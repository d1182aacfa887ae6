/* Pools each row across the results of a group. */
#include "bench/analysis/fleet.h"

#include <math.h>
#include <stdlib.h>

#include "bench/analysis/summarise.h"

/* An outlier is this many robust deviations from its group's median, and far enough to matter. */
#define OUTLIER_DEVIATIONS 3.5
#define OUTLIER_SHARE 0.05
#define OUTLIER_CYCLES 10
#define MAD_TO_DEVIATION 1.4826
enum { OUTLIERS_NEED = 4, MOST_WARNINGS_A_GROUP = 10 };

#define SCHEMA_OF struct group
SCHEMA(group_schema, SCHEMA_OF, FIELDS_OF(key, &host_key_schema), FIELD(INTEGER, tsc_hz),
       FIELD_AS("group", INTEGER, number, NULL), FIELD(INTEGER, results));
#undef SCHEMA_OF

#define SCHEMA_OF struct fleet_body
SCHEMA(fleet_schema, SCHEMA_OF, FIELD_OF(GROUP, summary, &fleet_summary_schema),
       FIELD_ALWAYS("groups", LIST, groups, &group_schema));

struct pooled_row {
    struct row *row; /* starts as the first one seen, without its bulk */
    struct readings readings[METRICS];
    struct texts files; /* one for each run */
    size_t without_figure;
};

void fleet_open(struct fleet *fleet)
{
    *fleet = (struct fleet){.result = result_new("fleet")};
    result_add_body(fleet->result, &fleet_schema);
}

static struct group *group_of(struct fleet *fleet, const struct result *result)
{
    struct fleet_body *body = fleet->result->body;
    struct host_key key = host_key_of(result);
    struct group **place = (struct group **)index_slot(&fleet->groups, host_key_text(&key));
    while (*place && tsc_rates_differ((*place)->tsc_hz, result->host.tsc_hz))
        place = &(*place)->next;
    if (!*place) {
        *place = schema_new(&group_schema);
        PUSH(body->groups, *place);
        (*place)->key = key;
        (*place)->tsc_hz = result->host.tsc_hz;
        (*place)->number = (double)body->groups.count;
        (*place)->results = 0;
        (*place)->file = result->file;
    }
    return *place;
}

static void take_description(struct row *into, const struct row *row)
{
    into->key = row->key;
    into->status = row->status;
    into->reason = row->reason;
    into->variant = row->variant;
    into->code.sha256 = row->code.bytes ? row->code.sha256 : NULL;
    into->state = row->state;
    into->unit = row->unit;
    into->note = row->note;
    into->on_top_of = row->on_top_of;
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (metrics[metric].traits & METRIC_POOLED || metric == INDUCED)
            into->figures[metric] = row->figures[metric];
}

static struct pooled_row *add_pooled(struct group *group, const struct row *row)
{
    struct pooled_row *pooled = allocate(1, sizeof(*pooled));
    pooled->row = schema_new(&row_schema);
    take_description(pooled->row, row);
    PUSH(group->rows, pooled);
    return pooled;
}

/* A row without a figure has no variant, and goes with the first of its key. */
static struct pooled_row *pooled_for(struct group *group, const struct row *row)
{
    const char *key = key_text(&row->key);
    struct pooled_row **first = (struct pooled_row **)index_slot(&group->by_key, key);
    if (!*first)
        *first = add_pooled(group, row);
    if (row->status != ROW_OK)
        return *first;
    const char *whole_key = intern("%s\n%s\n%d", key, variant_text(row), row->state == ROW_ALONE);
    struct pooled_row **own = (struct pooled_row **)index_slot(&group->by_key, whole_key);
    if (*own)
        return *own;
    *own = (*first)->files.count ? add_pooled(group, row) : *first;
    take_description((*own)->row, row);
    return *own;
}

static void pool_row(struct group *group, const struct result *result, const struct row *row)
{
    struct pooled_row *pooled = pooled_for(group, row);
    if (row->status != ROW_OK) {
        pooled->without_figure++;
        return;
    }
    for (enum metric metric = 0; metric < METRICS; metric++)
        if (metrics[metric].traits & METRIC_POOLED)
            readings_add(&pooled->readings[metric], result, row, metric, 1);
    size_t runs = MOST(row->runs[row_main_metric(row)].count, 1);
    for (size_t i = 0; i < runs; i++)
        PUSH(pooled->files, result->file);
}

void fleet_add(struct fleet *fleet, const struct result *result)
{
    if (!run_is_new(&fleet->runs, result, fleet->result))
        return;
    struct group *group = group_of(fleet, result);
    group->results++;
    EACH(row, result->rows) {
        pool_row(group, result, row);
    }
    if (result->functional_only == FLAG_YES)
        fleet->result->functional_only = FLAG_YES;
    EACH(warning, result->warnings) {
        if (group->warnings.count < MOST_WARNINGS_A_GROUP)
            texts_add_once(&group->warnings, warning);
    }
}

/* Each warning once, with the groups that it is about. */
static void pass_warnings_on(struct result *result, const struct fleet_body *body)
{
    struct index seen = {0};

    EACH(group, body->groups) {
        EACH(warning, group->warnings) {
            struct texts numbers = {0};
            if (index_repeats(&seen, warning))
                continue;
            EACH(other, body->groups) {
                if (texts_have(&other->warnings, warning))
                    PUSH(numbers, intern("%.0f", other->number));
            }
            if (body->groups.count == 1)
                result_warn(result, "%s", warning);
            else
                result_warn(result, "Group%s %s: %s", numbers.count > 1 ? "s" : "",
                            texts_join(&numbers, ", "), warning);
            free(numbers.items);
        }
    }
    index_free(&seen);
}

static void find_outliers(struct spread *spread, const struct series *values,
                          const struct texts *files)
{
    struct series sorted = without_gaps(values, NULL);
    size_t count = sorted.count;
    sort_values(sorted.items, count);
    double median = quantile(sorted.items, count, 0.5);
    spread->lowest = quantile(sorted.items, count, 0);
    spread->highest = quantile(sorted.items, count, 1);
    for (size_t i = 0; i < count; i++)
        sorted.items[i] = fabs(sorted.items[i] - median);
    sort_values(sorted.items, count);
    double deviation = MAD_TO_DEVIATION * quantile(sorted.items, count, 0.5);
    double reach =
        fmax(OUTLIER_DEVIATIONS * deviation, fmax(OUTLIER_SHARE * fabs(median), OUTLIER_CYCLES));
    free(sorted.items);
    if (count < OUTLIERS_NEED || count != files->count)
        return;
    EACH(value, *values) {
        struct outlier outlier = {files->items[value_at], value};
        if (fabs(value - median) > reach)
            PUSH(spread->outliers, duplicate(&outlier, sizeof(outlier)));
    }
}

/* The interval is across boots, or across the runs where there is only one boot. */
static void summarise_pooled(struct pooled_row *pooled)
{
    struct row *row = pooled->row;
    struct series set[METRICS];
    enum metric metric = row_main_metric(row);
    for (enum metric m = 0; m < METRICS; m++)
        set[m] = readings_by_boot(&pooled->readings[m]);
    row->spread.boots = (double)set[metric].count;
    for (enum metric m = 0; m < METRICS && row->spread.boots < 2; m++) {
        free(set[m].items);
        set[m] = without_gaps(&pooled->readings[m].values, NULL);
    }
    summarise_series(row, set, trimmed_centre);
    if (row->spread.boots < row->spread.results)
        remark(&row->note, "the %.0f results of group %.0f are from %.0f boot%s",
               row->spread.results, row->spread.group, row->spread.boots,
               row->spread.boots > 1 ? "s" : "");
    if (metric == CYCLES && row_has(row, COST) && !row_is_baseline(row))
        metric = COST;
    row->spread.metric = metrics[metric].name;
    find_outliers(&row->spread, &pooled->readings[metric].values, &pooled->files);
    for (enum metric m = 0; m < METRICS; m++)
        free(set[m].items);
}

static void finish_row(struct result *result, const struct group *group, struct pooled_row *pooled)
{
    struct row *row = pooled->row;
    PUSH(result->rows, row);
    row->spread.group = group->number;
    row->spread.results = (double)pooled->files.count;
    if (row->status == ROW_OK && pooled->without_figure)
        remark(&row->note, "%zu results of group %.0f gave no figure", pooled->without_figure,
               group->number);
    /* A lone result keeps its own interval. */
    if (pooled->files.count >= 2)
        summarise_pooled(pooled);
    for (enum metric metric = 0; metric < METRICS; metric++)
        readings_free(&pooled->readings[metric]);
    free(pooled->files.items);
    free(pooled);
}

struct result *fleet_finish(struct fleet *fleet)
{
    struct result *result = fleet->result;
    const struct fleet_body *body = result->body;
    result->host.backend = "unknown";
    pass_warnings_on(result, body);
    EACH(group, body->groups) {
        bool alike = group_at == 0 || same_text(group->key.backend, result->host.backend);
        result->host.backend = alike ? or_else(group->key.backend, "unknown") : "mixed";
        EACH(pooled, group->rows) {
            finish_row(result, group, pooled);
        }
        free(group->rows.items);
        free(group->warnings.items);
        index_free(&group->by_key);
    }
    index_free(&fleet->groups);
    index_free(&fleet->runs);
    return result;
}
