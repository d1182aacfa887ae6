/* Makes a series of each row's runs, and finds its steps. */
#include "bench/compare/compare.h"
#include "bench/measure/figures/quoted.h"

/* A few busy nights must not cost a long history its best figure. */
#define LEAST_SHARE 0.5
enum { MOST_RUNS = 20000 }; /* of one row: finding many steps takes more than linear time */

struct trend_builder trend_open(void)
{
    return (struct trend_builder){result_new(&trend_kind),
                                  {.level = SAME_CPU, .key_of = match_key}};
}

void trend_add(struct trend_builder *builder, struct result *result)
{
    struct host_record *host = &builder->result->host;
    const char *backend = or_else(result->host.backend, "unknown");

    if (!pools_add(&builder->pools, result, builder->result))
        return;
    /* An earlier night's warnings were read that night. */
    if (result->functional_only == FLAG_YES || same_text(backend, "emulated"))
        result_inherit(builder->result, result);
    host->backend = !host->backend || same_text(host->backend, backend) ? backend : "mixed";
    if (!result->time && !result->source)
        result_warn(
            builder->result,
            "Some results have no time. They come first, in the order in which they were given.");
}

/* Another tool's file holds many runs, and each is a point. */
static void add_runs(struct pool *all, struct run run)
{
    const struct series *own = run.row ? &run.row->runs[row_main_metric(run.row)] : NULL;

    run.row = NULL;
    if (!own || !own->count) {
        PUSH(all->runs, run);
        return;
    }
    EACH(value, *own) {
        run.rate = run.states[STATE_ALL].round_trip = lone_value(value);
        PUSH(all->runs, run);
    }
}

/* The runs of one key on one kind of CPU that have figures, whatever code they ran. */
static struct pool history_of(const struct group *pools)
{
    struct pool history = {0};
    SCOPED(runs) runs = {0};

    EACH_OF(struct pool, pool, pools) {
        PUSH_ALL(runs, pool->runs);
    }
    sort_runs(&runs);
    EACH(run, runs) {
        if (run.pool->row->status != ROW_OK)
            continue;
        history.group = run.pool->group;
        history.row = run.pool->row;
        add_runs(&history, run);
    }
    return history;
}

static void add_difference(struct differences *differences, const char *name, const char *old,
                           const char *new)
{
    struct difference difference = {name, or_else(old, "(none)"), or_else(new, "(none)"), NULL};

    if (!same_text(old, new))
        PUSH(*differences, duplicate(&difference, sizeof(difference)));
}

static void find_causes(struct differences *causes, const struct run *before,
                        const struct run *after)
{
    struct result *ends[] = {(struct result *)before->result, (struct result *)after->result};
    const struct row *old = before->pool->row, *new = after->pool->row;
    SCOPED(properties) common = {0};

    add_difference(causes, "label", before->result->label, after->result->label);
    add_difference(causes, "effect", effect_names[before->effect], effect_names[after->effect]);
    add_difference(causes, "code", old->code.sha256, new->code.sha256);
    add_difference(causes, "route", old->variant.route, new->variant.route);
    add_difference(causes, "stands_for", old->variant.stands_for, new->variant.stands_for);
    add_difference(causes, "options", old->variant.options, new->variant.options);
    add_difference(causes, "tool_version", before->result->tool_version,
                   after->result->tool_version);
    find_host_differences(&(struct results){ends, 1}, &(struct results){ends + 1, 1}, NULL, causes,
                          &common);
}

static double level_of(const struct series *values, size_t first, size_t end)
{
    return end - first > 1 ? trimmed_centre(values->items + first, end - first).value
                           : values->items[first];
}

static void add_steps(struct trend_row *row, const struct pool *all)
{
    SCOPED(series) values = {0};
    SCOPED(steps) places = {0}; /* of the values among the points */

    EACH_AT(point_at, point, row->points) {
        if (isnan(point->value))
            continue;
        PUSH(values, point->value);
        PUSH(places, point_at);
    }
    SCOPED(steps) steps = find_steps(values.items, values.count);
    PUSH(steps, values.count);
    row->level = values.count ? level_of(&values, 0, steps.items[0]) : NAN;
    for (size_t i = 0; i + 1 < steps.count && places.count; i++) {
        size_t at = places.items[steps.items[i]];
        const struct point *point = row->points.items[at];
        struct step_change change = {(double)at, point->time, point->label, point->file,
                                     .before = row->level};
        row->level = level_of(&values, steps.items[i], steps.items[i + 1]);
        change.after = row->level;
        change.percent = change.before > 0 ? 100 * (change.after / change.before - 1) : NAN;
        find_causes(&change.host_differences, &all->runs.items[places.items[steps.items[i] - 1]],
                    &all->runs.items[at]);
        PUSH(row->changes, duplicate(&change, sizeof(change)));
    }
}

static struct trend_row *row_of(struct result *result, const struct pool *all, bool names_cpu)
{
    const struct row *latest = all->row;
    bool has_cost = change_tests(latest) > 1 && row_has(latest, COST);
    struct figure_choice choice =
        figure_choose(all, all, has_cost ? COST : row_main_metric(latest), LEAST_SHARE);
    struct trend_row *row = schema_new(&trend_row_schema);

    row->key = latest->key;
    row->cpu = names_cpu ? host_in_words(&all->group->key, SAME_CPU, NULL) : NULL;
    row->metric = metrics[choice.metric].name;
    row->state = choice.state_name;
    row->unverified = latest->variant.unverified;
    row->note = latest->note;
    row->options = latest->variant.options;
    row->unit = unit_in_words(choice.unit_name);
    row->basis = latest->quoted.basis;
    row->on_top_of = latest->quoted.basis <= BASIS_MEASURED ? latest->on_top_of : NULL;
    EACH(run, all->runs) {
        struct interval figure = run_figure(&run, choice);
        struct point point = {run.result->time, run.result->label, run.result->file,
                              figure.value,     figure.low,        figure.high};
        PUSH(row->points, duplicate(&point, sizeof(point)));
        if (isnan(figure.value))
            result_warn(result,
                        "Runs in which the core was not %s are left out of levels and steps. They "
                        "are drawn as ?.",
                        state_names[choice.state]);
    }
    add_steps(row, all);
    return row;
}

int trend_finish(struct trend_builder *builder)
{
    SCOPED(groups) by_key = {0};
    int status = STATUS_OK;

    EACH(pool, builder->pools.all) {
        /* A held mitigation and another tool's settings each make a row of their own. */
        groups_add(&by_key,
                   textf("%.0f\n%s\n%s\n%s", pool->group->number, pool->key,
                         pool->row->key.mitigation, or_else(pool->row->variant.options, "")),
                   pool);
    }
    EACH(pools, by_key) {
        struct pool history = history_of(pools);
        if (history.runs.count > MOST_RUNS)
            status =
                REFUSE("a row has more than the limit of %d runs; give the newest ones", MOST_RUNS);
        if (!status && history.runs.count)
            PUSH(trend_of(builder->result)->rows,
                 row_of(builder->result, &history, builder->pools.groups.count > 1));
        release(history.runs.items);
    }
    return status;
}
