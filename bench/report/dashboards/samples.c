/* Chooses the figures that dashboards get, for each kind of result. */
#include "bench/report/view.h"
#include "bench/result/identity.h"

void add_label(struct properties *labels, const char *name, const char *value)
{
    if (value && value[0])
        PUSH(*labels, ((struct property){name, value}));
}

struct properties labels_of(const struct row_key *key)
{
    struct properties labels = {0};

    add_label(&labels, key->workload ? "workload" : "exit", key_subject(key));
    add_label(&labels, "mitigation", key->mitigation);
    add_label(&labels, "site", key->site);
    return labels;
}

void add_sample(struct samples *samples, const struct properties *labels, const char *state,
                struct sample sample)
{
    if (isnan(sample.figure.value))
        return;
    PUSH_ALL(sample.labels, *labels);
    add_label(&sample.labels, "state", state);
    sample.rises_are_bad &= sample.figure.value > 0 && !(sample.figure.low <= 0);
    PUSH(*samples, sample);
}

void label_marks(struct properties *labels, bool unverified, enum basis basis, bool on_top)
{
    add_label(labels, "effect", unverified ? "unverified" : NULL);
    add_label(labels, "basis", basis > BASIS_MEASURED ? basis_names[basis] : NULL);
    add_label(labels, "on_top_of", on_top ? "kernel-barrier" : NULL);
}

void add_row_samples(struct samples *samples, const struct result *result, const struct row *row,
                     const char *group)
{
    SCOPED(properties) labels = labels_of(&row->key);
    bool is_cost = quotes_cost(row);

    add_label(&labels, "route", row->variant.route);
    add_label(&labels, "stands_for", row->variant.stands_for);
    add_label(&labels, "core_type", result->host.core_type);
    label_marks(&labels, row->variant.unverified, row->quoted.basis, quoted_on_top(row));
    if (!row->variant.unverified && row->finding.effect == EFFECT_ABSENT)
        add_label(&labels, "effect", effect_names[EFFECT_ABSENT]);
    add_label(&labels, "group", group);
    add_sample(samples, &labels, NULL,
               (struct sample){"rate", or_else(row->unit, "operations/s"), "The rate of a workload",
                               .figure = row->figures[RATE]});
    add_sample(samples, &labels, row->quoted.state,
               (struct sample){textf("%s_%s_cycles", is_cost ? "cost" : "round_trip",
                                     row->quoted.unit == UNIT_CORE ? "core" : "tsc"),
                               unit_in_words(unit_names[row->quoted.unit]),
                               is_cost ? "What a mitigation adds to each exit"
                                       : "The time from one exit to the next",
                               .figure = row->figures[QUOTED], true});
}

struct samples samples_of(const struct result *result)
{
    struct samples samples = {0};
    const struct view *view = view_of(result);

    if (view->add_samples)
        view->add_samples(&samples, result);
    for (size_t i = 0; !view->add_samples && i < result->rows.count; i++)
        add_row_samples(&samples, result, result->rows.items[i], NULL);
    return samples;
}

const char *sample_name(const struct result *result, const struct sample *sample)
{
    SCOPED(texts) words = {0};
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
