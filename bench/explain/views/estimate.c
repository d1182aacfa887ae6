/* `estimate`: the cores that each mitigation takes, for each VM, each host and all. */
#include "bench/explain/views/price_words.h"
#include "bench/measure/views/costs.h"

#define FIELDS                                                                                     \
    "exit mitigation status " QUOTED_FIELDS "cost+- share+- peak_share+- verdict upper_bound "     \
    "unverified reason note host vm user_exits_per_second+- cores+- cores_if_shared+- saving+- "   \
    "cost_from lower_bound exceeds_vcpus rough applies events_per_second cores_at_most no_saving"

static struct line *add_estimate_line(struct table *table, const struct estimate_row *row,
                                      const char *name)
{
    struct line *line = add_line(table, "row", marked_name(&row->row, name));

    line->bar = row->usage.cores;
    set_figure(line, unit_of_row(&row->row), interval_text(row->row.figures[QUOTED], false));
    set_text(line, "", row->usage.lower_bound ? "at least" : NULL);
    set_figure(line, "% of a core", interval_text(interval_scaled(row->usage.cores, 100), false));
    set_figure(line, "at peak", value_text(row->row.figures[PEAK_SHARE].value));
    set_figure(line, "saving, %", interval_text(interval_scaled(row->usage.saving, 100), false));
    if (usage_can_rise(&row->usage))
        annotate(line, textf("up to %s if its vCPUs share their CPUs",
                             cores_in_words(row->usage.cores_at_most)));
    if (row->row.variant.unverified)
        explain_star(table);
    return line;
}

static int dearest_first(const void *a, const void *b)
{
    double x = fmax((*(struct estimate_row *const *)a)->usage.cores.value, -INFINITY);
    double y = fmax((*(struct estimate_row *const *)b)->usage.cores.value, -INFINITY);

    return compare_numbers(y, x);
}

/* What the kernel neither runs nor could run instead is a detail, unless there is nothing else. */
static const struct estimate_row *add_shares(struct document *document,
                                             const struct estimate_body *body)
{
    SCOPED(estimate_rows) rows = {0};
    bool any_applies = false;

    EACH(row, *(body->total.count ? &body->total : &body->rows)) {
        if (row->row.status != ROW_OK)
            continue;
        PUSH(rows, row);
        any_applies |= row->applies != FLAG_NO;
    }
    if (!rows.count)
        return NULL;
    SORT(rows, dearest_first);
    const char *rate = textf("At %s %s a second", count_text(body->exit_rate),
                             body->counts_all_exits ? "exits of all kinds" : "exits to userspace");
    struct table *applying = add_table(document, rate);
    struct table *others = add_table(document, textf("%s, if the kernel ran them", rate));
    const struct estimate_row *largest = NULL;

    others->is_detail = any_applies;
    applying->chart = others->chart = "Cores";
    EACH(row, rows) {
        const char *name = body->total.count ? row->row.key.mitigation : key_name(&row->row.key);
        struct line *line =
            add_estimate_line(row->applies == FLAG_NO ? others : applying, row, name);
        if (row->vms < body->vms)
            annotate(line, textf("on %.0f of the %.0f VMs", row->vms, body->vms));
        if (!largest && (row->applies != FLAG_NO || !any_applies))
            largest = row;
    }
    return largest;
}

static void add_each(struct document *document, const char *title, const struct estimate_rows *rows)
{
    struct table *table = add_detail(document, title);

    EACH(row, *rows) {
        if (row->row.status != ROW_OK)
            continue;
        const char *name = textf("%s%s%s %s", or_else(row->host, ""), row->vm ? " " : "",
                                 or_else(row->vm, ""), row->row.key.mitigation);
        struct line *line = add_estimate_line(table, row, name);
        set_figure(
            line, "exits/s",
            value_text(fmax(row->usage.events_per_second, row->usage.user_exits_per_second.value)));
        set_figure(line, "core shared", value_text(100 * row->cores_if_shared.value));
    }
}

static void build(struct document *document, const struct result *result)
{
    const struct estimate_body *body = estimate_of(result);
    const struct estimate_row *largest = add_shares(document, body);

    if (largest) {
        const char *bound = largest->usage.lower_bound ? "at least" : "about";
        document->conclusion = textf("At this rate, %s %s %s %s.",
                                     marked_name(&largest->row, largest->row.key.mitigation),
                                     largest->applies == FLAG_NO ? "would take" : "takes",
                                     body->upper_bound == FLAG_YES ? "at most" : bound,
                                     cores_in_words(largest->usage.cores.value));
    }
    if (body->summary.host_count > 1) {
        if (document->conclusion)
            ADD_NOTICE(document, "%s", document->conclusion);
        add_fleet_summary(document, &body->summary);
    }
    if (isfinite(body->peak_exit_rate))
        ADD_FACT(document, "Peak", "%.0f a second", body->peak_exit_rate);
    if (result->baseline)
        ADD_FACT(document, "Saving", "against %s", result->baseline);
    add_each(document, "Each host", &body->hosts);
    add_each(document, body->total.count ? "Each VM" : "In full", &body->rows);
    EACH(row, body->rows) {
        note_row(document, &row->row);
        note_key(document, &row->row.key, row->cost_from);
        if (row->no_saving)
            texts_add_once(&document->notices, textf("No saving: %s.", row->no_saving));
    }
    PUSH_ALL(document->notes, body->assumptions);
}

static void add_samples(struct samples *samples, const struct result *result)
{
    const struct estimate_body *estimate = estimate_of(result);

    EACH(row, estimate->rows) {
        SCOPED(properties) labels = labels_of(&row->row.key);
        add_label(&labels, "host", row->host);
        add_label(&labels, "vm", row->vm);
        label_marks(&labels, row->row.variant.unverified,
                    row->usage.lower_bound ? BASIS_AT_LEAST : row->row.quoted.basis, false);
        add_sample(samples, &labels, NULL,
                   (struct sample){"estimated_cores", "cores", "The cores that a mitigation takes",
                                   .figure = row->usage.cores, true});
    }
}

VIEW(estimate, &estimate_kind, "exitbench: share of a core at a given exit rate", FIELDS, build,
     add_samples);
