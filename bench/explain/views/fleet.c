/* `report` on many results. */
#include "bench/compare/views/changes.h"
#include "bench/explain/price/price.h"
#include "bench/explain/views/price_words.h"

/* As in " (web1 and 3 more)". A group remembers only the file of its first result. */
static const char *hosts_of(const struct host_group *group)
{
    const char *more = group->results > 1 ? textf(" and %.0f more", group->results - 1) : "";

    return group->file ? textf(" (%s%s)", host_of_file(group->file), more) : "";
}

static const char *setup_in_words(const struct host_group *group, const struct texts *differences,
                                  bool tsc_differs)
{
    struct host_key key = group->key;
    const char *rate =
        tsc_differs && group->tsc_hz > 0 ? textf(", TSC %.0f MHz", group->tsc_hz / 1e6) : "";

    if (key.mitigations) /* a digest, which tells a reader nothing */
        key.mitigations = textf("of set %zu", ordinal_in("vulnerabilities", key.mitigations));
    return textf("%s%s", host_in_words(&key, SAME_SETUP, differences), rate);
}

static void add_group(struct document *document, const char *title, const char *setup,
                      const struct group *rows)
{
    struct table *table =
        add_table(document, document->is_page ? title : textf("%s: %s", title, setup));
    struct table *outliers = add_table(document, textf("Outliers in group %s", rows->name));

    table->footer = document->is_page ? textf("%s.", setup) : NULL;
    EACH_OF(struct row, row, rows) {
        enum metric metric = row_main_metric(row);
        for (enum metric named = 0; named < METRICS; named++)
            if (same_text(row->spread.metric, metrics[named].name))
                metric = named;
        add_pooled_line(table, row);
        EACH(outlier, row->spread.outliers) {
            struct line *line = add_line(outliers, "row", key_name(&row->key));
            set_figure(line, "its figure", value_text(outlier->value));
            set_figure(line, "typical", value_text(row->figures[metric].value));
            set_prose(line, "file", outlier->file);
        }
        if (row->note && strstr(row->note, "steps at"))
            ADD_NOTICE(document, "%s: %s.", key_name(&row->key), row->note);
    }
}

static void add_cores(struct document *document, const struct result *fleet)
{
    EACH_AT(core_at, core, fleet_of(fleet)->cores) {
        const char *name =
            textf("Result %zu, CPU %.0f%s%s", core_at + 1, as_number(core->host.cpu_number),
                  core->host.core_type ? ", " : "", or_else(core->host.core_type, ""));
        size_t first = document->tables.count;
        document->result = core;
        ADD_FACT(document, textf("Result %zu", core_at + 1), "%s, microcode %s",
                 or_else(core->host.cpu, "unknown"), or_else(core->host.microcode, "unknown"));
        build_measurement(document, core);
        for (struct table **table = document->tables.items + first;
             table < document->tables.items + document->tables.count; table++)
            (*table)->title = textf("%s. %s", name, or_else((*table)->title, ""));
    }
    document->result = fleet;
    document->title = "exitbench: cost of each sequence with no VMM";
}

static void build_fleet(struct document *document, const struct result *result)
{
    const struct host_groups *hosts = &fleet_of(result)->groups;
    SCOPED(texts) differences = hosts_differ_in(hosts);
    SCOPED(groups) by_number = {0};
    bool tsc_differs = false, lists_hosts = isfinite(fleet_of(result)->summary.host_count);

    if (fleet_of(result)->cores.count) {
        add_cores(document, result);
        return;
    }
    document->conclusion = textf("The results fall into %zu group%s of like hosts.", hosts->count,
                                 hosts->count == 1 ? "" : "s");
    if (lists_hosts)
        add_fleet_summary(document, &fleet_of(result)->summary);
    EACH(group, *hosts) {
        tsc_differs |= tsc_rates_differ(group->tsc_hz, hosts->items[0]->tsc_hz);
    }
    EACH(row, result->rows) {
        if (group_of_row(result, row))
            groups_add(&by_number, textf("%.0f", row->spread.group), row);
        note_row(document, row);
    }
    EACH(rows, by_number) {
        const struct host_group *group = group_of_row(result, rows->items[0]);
        const char *title = textf("Group %s, n = %s%s", rows->name, count_text(group->results),
                                  lists_hosts ? hosts_of(group) : "");
        add_group(document, title, setup_in_words(group, &differences, tsc_differs), rows);
    }
    ADD_NOTE(document, "Groups are never pooled. Intervals are 95%%, across the n results of a "
                       "row; a lone result keeps its own.");
}

static void add_samples(struct samples *samples, const struct result *result)
{
    EACH(row, result->rows) {
        const struct host_group *group = group_of_row(result, row);
        add_row_samples(samples, result, row,
                        group ? host_in_words(&group->key, SAME_SETUP, NULL) : NULL);
    }
    EACH(host, fleet_of(result)->summary.hosts) {
        SCOPED(properties) labels = {0};
        add_label(&labels, "host", host->name);
        add_sample(samples, &labels, protection_names[host->protection],
                   (struct sample){"vmscape", "", "1 for the host's state against VMSCAPE",
                                   .figure = lone_value(1)});
    }
}

static void add_tests(struct test_points *points, const struct result *result)
{
    static const enum outcome outcomes[PROTECTIONS] = {[UNPROTECTED] = OUTCOME_FAIL,
                                                       [NO_EFFECT] = OUTCOME_FAIL,
                                                       [PROTECTED] = OUTCOME_PASS,
                                                       [NOT_AFFECTED] = OUTCOME_PASS};

    EACH(host, fleet_of(result)->summary.hosts) {
        add_test(points, textf("%s against VMSCAPE", or_else(host->name, "a host")),
                 outcomes[host->protection],
                 or_else(host->doubt, protection_names[host->protection]));
    }
}

VIEW(fleet, &fleet_kind, "exitbench: many results, by CPU, microcode and kernel",
     "group " POOLED_FIELDS, build_fleet, add_samples, add_tests);
