/* Chooses the figures that dashboards get, for each kind of result. */
#include "bench/report/dashboards/dashboards.h"

#include <math.h>
#include <stdlib.h>

#include "bench/explain/records/estimate.h"
#include "bench/measure/figures/quoted.h"
#include "bench/compare/records/trend.h"
#include "bench/explain/records/watch.h"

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

/* What must be known of a figure changes its series, so that no history steps without a word. */
static void label_marks(struct properties *labels, bool unverified, enum basis basis, bool on_top)
{
    label(labels, "effect", unverified ? "unverified" : NULL);
    label(labels, "basis", basis > BASIS_MEASURED ? basis_names[basis] : NULL);
    label(labels, "on_top_of", on_top ? "kernel-barrier" : NULL);
}

static void add_measured(struct samples *samples, const struct result *result,
                         const struct row *row)
{
    const struct host_group *group = result->kind == KIND_FLEET ? group_of_row(result, row) : NULL;
    SCOPED struct properties labels = labels_of(&row->key);
    bool is_cost = quotes_cost(row);

    label(&labels, "route", row->variant.route);
    label(&labels, "stands_for", row->variant.stands_for);
    label(&labels, "core_type", result->host.core_type);
    label_marks(&labels, row->variant.unverified, row->quoted.basis, quoted_on_top(row));
    if (!row->variant.unverified && row->finding.effect == EFFECT_ABSENT)
        label(&labels, "effect", effect_names[EFFECT_ABSENT]);
    label(&labels, "group", group ? host_in_words(&group->key, SAME_SETUP, NULL) : NULL);
    add(samples, &labels, NULL,
        (struct sample){"rate", or_else(row->unit, "operations/s"), "The rate of a workload",
                        .figure = row->figures[RATE]});
    add(samples, &labels, row->quoted.state,
        (struct sample){textf("%s_%s_cycles", is_cost ? "cost" : "round_trip",
                              row->quoted.unit == UNIT_CORE ? "core" : "tsc"),
                        unit_in_words(unit_names[row->quoted.unit]),
                        is_cost ? "What a mitigation adds to each exit"
                                : "The time from one exit to the next",
                        .figure = row->figures[QUOTED], true});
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
        label(&labels, "against", row->against);
        label(&labels, "cpu", row->cpu);
        label_marks(&labels, row->unverified, row->basis, row->on_top_of != NULL);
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
        label(&labels, "cpu", row->cpu);
        add_gate(samples, &labels, row->judged);
    }
}

static void add_trend(struct samples *samples, const struct trend *trend)
{
    EACH(row, trend->rows) {
        SCOPED struct properties labels = labels_of(&row->key);
        label(&labels, "cpu", row->cpu);
        label_marks(&labels, row->unverified, row->basis, row->on_top_of != NULL);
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
        label_marks(&labels, row->row.variant.unverified,
                    row->usage.lower_bound ? BASIS_AT_LEAST : row->row.quoted.basis, false);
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
        if (same_text(property.name, "on_top_of"))
            PUSH(words, "on top of");
        PUSH(words, property.value);
    }
    return textf("%s on %s (%s%s)", texts_join(&words, " "), host_in_words(&host, SAME_CPU, NULL),
                 or_else(host.backend, "unknown"),
                 result->functional_only == FLAG_YES ? ", functional only" : "");
}
