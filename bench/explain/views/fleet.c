/* `report` on many results, and on another tool's runs. */
#include <math.h>
#include <string.h>

#include "bench/measure/views/costs.h"
#include "bench/explain/views/price_words.h"
#include "bench/explain/records/estimate.h"
#include "bench/result/identity.h"

#define FIELDS                                                                                     \
    "workload exit mitigation site status results " QUOTED_FIELDS "cycles+- cost+- direct+- "      \
    "induced+- rate+- unit rate_change+- vmm_cost+- " BARRIER_FIELDS "unverified reason note "     \
    "route stands_for boots options reach"

/* Rows of one name that ran different things stand apart, so each says what it ran. */
static void add_pooled_line(struct table *table, struct row *row)
{
    struct line *line;

    if (row->status > ROW_OK)
        return;
    if (row_has(row, RATE)) {
        line = add_line(table, "row", marked_name(row, key_name(&row->key)));
        set_figure(line, "rate",
                   row->unit ? rate_text(row->figures[RATE], false)
                             : interval_text(row->figures[RATE], false));
        set_text(line, "unit", row->unit);
        set_figure(line, "change %",
                   row_is_baseline(row) ? NULL : interval_text(row->figures[RATE_CHANGE], true));
    } else {
        line = add_quoted_line(table, row, "row", key_name(&row->key));
    }
    set_figure(line, "n", number_text(row->spread.results, 0, false));
    annotate(line, row->variant.options);
    if (row->variant.route)
        annotate(line, textf("%s route", row->variant.route));
    if (row->code.sha256)
        annotate(line, textf("code %.8s", row->code.sha256));
    annotate(line, state_in_words(row));
    annotate(line, quoted_on_top(row) ? ON_TOP : NULL);
}

static const char *group_title(const struct host_group *group, const struct texts *differences,
                               bool tsc_differs)
{
    const char *rate =
        tsc_differs && group->tsc_hz > 0 ? textf(", TSC %.0f MHz", group->tsc_hz / 1e6) : "";

    return textf("Group %s, n = %s: %s%s", count_text(group->number), count_text(group->results),
                 host_in_words(&group->key, SAME_SETUP, differences), rate);
}

static void add_group(struct document *document, const char *title, const struct group *rows)
{
    struct table *table = add_table(document, title);
    struct table *outliers = add_table(document, textf("Outliers in group %s", rows->name));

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
    EACH(core, fleet->fleet->cores) {
        const char *name =
            textf("Result %zu, CPU %.0f%s%s", core_at + 1, core->host.cpu_number,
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
    const struct host_groups *hosts = &result->fleet->groups;
    SCOPED struct texts differences = hosts_differ_in(hosts);
    SCOPED_GROUPS struct groups by_number = {0};
    bool tsc_differs = false;

    if (result->fleet->cores.count) {
        add_cores(document, result);
        return;
    }
    document->conclusion = textf("The results fall into %zu group%s of like hosts.", hosts->count,
                                 hosts->count == 1 ? "" : "s");
    if (isfinite(result->fleet->summary.host_count))
        add_fleet_summary(document, &result->fleet->summary);
    EACH(group, *hosts) {
        tsc_differs |= tsc_rates_differ(group->tsc_hz, hosts->items[0]->tsc_hz);
    }
    EACH(row, result->rows) {
        if (group_of_row(result, row))
            groups_add(&by_number, textf("%.0f", row->spread.group), row);
        note_row(document, row);
    }
    EACH(rows, by_number) {
        add_group(document,
                  group_title(group_of_row(result, rows->items[0]), &differences, tsc_differs),
                  rows);
    }
    ADD_NOTE(document, "Groups are never pooled. Intervals are 95%%, across the n results of a "
                       "row; a lone result keeps its own.");
}

static void build_import(struct document *document, const struct result *result)
{
    struct table *table = add_table(document, NULL);

    document->conclusion =
        textf("This output of %s has %zu kind%s of run.", or_else(result->source, "another tool"),
              result->rows.count, result->rows.count == 1 ? "" : "s");
    ADD_FACT(document, "Source", "%s", or_else(result->source, ""));
    EACH(row, result->rows) {
        add_pooled_line(table, row);
        if (row->status > ROW_OK)
            ADD_NOTICE(document, "%s: %s.", key_name(&row->key),
                       or_else(row->reason, row_status_names[row->status]));
        else
            note_row(document, row);
    }
    if (result->lines_left_out > 0)
        ADD_NOTICE(document, "Lines that hold no result and were left out: %.0f.",
                   result->lines_left_out);
    ADD_NOTE(document, "Intervals are 95%%, across the n runs in the file; one run has none. The "
                       "file does not say what host it came from.");
}

VIEW(fleet, KIND_FLEET, "exitbench: many results, by CPU, microcode and kernel", "group " FIELDS,
     build_fleet);
VIEW(import, KIND_IMPORT, "exitbench: imported runs", FIELDS, build_import);
