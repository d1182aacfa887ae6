/* Chooses the figures that dashboards get, for each kind of result. */
#include "bench/report/dashboards/samples.h"

#include <math.h>
#include <stdlib.h>

#include "bench/result/estimate.h"
#include "bench/result/trend.h"
#include "bench/result/watch.h"

static void label(struct properties *labels, const char *name, const char *value)
{
    if (value && value[0])
        PUSH(*labels, ((struct property){name, value}));
}

static struct properties labels_of(const struct row_key *key)
{
    struct properties labels = {0};

    label(&labels, key->workload ? "workload" : "exit", key_subject(key));
    label(&labels, "mitigation", key->mitigation);
    label(&labels, "site", key->site);
    return labels;
}

/* A sample is given by its first three fields and its figure. state may be NULL. */
static void add(struct samples *samples, const struct properties *labels, const char *state,
                struct sample sample)
{
    if (isnan(sample.figure.value))
        return;
    PUSH_ALL(sample.labels, *labels);
    label(&sample.labels, "state", state);
    sample.rises_are_bad &= sample.figure.value > 0 && !(sample.figure.low <= 0);
    PUSH(*samples, sample);
}

static void add_measured(struct samples *samples, const struct result *result,
                         const struct row *row)
{
    static const char *const states[] = {
        [STATE_ALL] = "all", [STATE_ALONE] = "alone", [STATE_SHARED] = "shared"};
    const struct host_group *group = result->kind == KIND_FLEET ? group_of_row(result, row) : NULL;
    SCOPED struct properties labels = labels_of(&row->key);

    label(&labels, "route", row->variant.route);
    label(&labels, "effect", row->variant.unverified ? "unverified" : NULL);
    label(&labels, "group", group ? host_in_words(&group->key, SAME_SETUP, NULL) : NULL);
    add(samples, &labels, NULL,
        (struct sample){"rate", or_else(row->unit, "operations/s"), "The rate of a workload",
                        .figure = row->figures[RATE]});
    for (enum core_state state = 0; state < STATES; state++) {
        /* Too few launches with the core alone give no figure to follow. */
        if (state == STATE_ALONE && row->state != ROW_ALONE)
            continue;
        add(samples, &labels, states[state],
            (struct sample){"round_trip_tsc_cycles", "TSC cycles",
                            "The time from one exit to the next",
                            .figure = row_figure_in(row, CYCLES, state), true});
        if (row_is_baseline(row))
            continue;
        add(samples, &labels, states[state],
            (struct sample){"cost_core_cycles", "core cycles",
                            "What a mitigation adds to each exit, in the core's cycles",
                            .figure = row_figure_in(row, COST_CORE, state),
                            row->test.verdict == VERDICT_SLOWER});
        add(samples, &labels, states[state],
            (struct sample){"cost_tsc_cycles", "TSC cycles",
                            "What a mitigation adds to each exit, in TSC cycles",
                            .figure = row_figure_in(row, COST, state),
                            row->test.verdict == VERDICT_SLOWER});
    }
}

static void add_gate(struct samples *samples, const struct properties *labels,
                     struct gate_record judged)
{
    for (enum judgement kind = JUDGED_PASS; kind <= JUDGED_FAIL && judged.gate; kind++)
        add(samples, labels, judgement_names[kind],
            (struct sample){"gate", "", "1 for what the gate made of the row",
                            .figure = lone_value(kind == judged.gate)});
}

static void add_comparison(struct samples *samples, const struct comparison *comparison)
{
    EACH(row, comparison->rows) {
        SCOPED struct properties labels = labels_of(&row->key);
        label(&labels, "side", row->column);
        label(&labels, "cpu", row->cpu);
        add(samples, &labels, NULL,
            (struct sample){"change_ratio", "",
                            "The change in the round trip or rate, as a share of the old one",
                            .figure = interval_scaled(row->main.percent, 0.01)});
        add(samples, &labels, NULL,
            (struct sample){"cost_change_ratio", "",
                            "The change in the cost, as a share of the old one",
                            .figure = interval_scaled(row->cost.percent, 0.01)});
        add_gate(samples, &labels, row->judged);
    }
    EACH(row, comparison->unmatched) {
        SCOPED struct properties labels = labels_of(&row->key);
        label(&labels, "side", row->column);
        add_gate(samples, &labels, row->judged);
    }
}

static void add_trend(struct samples *samples, const struct trend *trend)
{
    EACH(row, trend->rows) {
        SCOPED struct properties labels = labels_of(&row->key);
        label(&labels, "cpu", row->cpu);
        add(samples, &labels, NULL,
            (struct sample){"steps", "", "The steps in the row's history",
                            .figure = lone_value((double)row->changes.count)});
        add_gate(samples, &labels, row->judged);
    }
}

static void add_watch(struct samples *samples, const struct watch_body *watch)
{
    EACH(row, watch->rows) {
        SCOPED struct properties labels = {0};
        label(&labels, "vm", row->vm);
        add(samples, &labels, NULL,
            (struct sample){"user_exits_per_second", "exits/s", "A VM's exits to userspace",
                            .figure = row->user_exits_per_second});
    }
}

static void add_estimate(struct samples *samples, const struct estimate_body *estimate)
{
    EACH(row, estimate->rows) {
        SCOPED struct properties labels = labels_of(&row->row.key);
        label(&labels, "host", row->host);
        label(&labels, "vm", row->vm);
        add(samples, &labels, NULL,
            (struct sample){"estimated_cores", "cores", "The cores that a mitigation takes",
                            .figure = row->usage.cores, true});
    }
}

struct samples samples_of(const struct result *result)
{
    struct samples samples = {0};

    if (result->kind == KIND_COMPARE)
        add_comparison(&samples, result->comparison);
    if (result->kind == KIND_TREND)
        add_trend(&samples, result->trend);
    if (result->kind == KIND_WATCH)
        add_watch(&samples, result->watch);
    if (result->kind == KIND_ESTIMATE)
        add_estimate(&samples, result->estimate);
    EACH(row, result->rows) {
        add_measured(&samples, result, row);
    }
    return samples;
}

void samples_free(struct samples *samples)
{
    EACH(sample, *samples) {
        free(sample.labels.items);
    }
    free(samples->items);
}

const char *sample_name(const struct result *result, const struct sample *sample)
{
    SCOPED struct texts words = {0};
    struct host_key host = host_key_of(result);

    EACH(property, sample->labels) {
        PUSH(words, property.value);
    }
    return intern("%s on %s (%s%s)", texts_join(&words, " "), host_in_words(&host, SAME_CPU, NULL),
                  or_else(host.backend, "unknown"),
                  result->functional_only == FLAG_YES ? ", functional only" : "");
}
