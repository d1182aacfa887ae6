/* `report` on many results, and on another tool's runs. */
#include <math.h>

#include "bench/report/views/costs.h"
#include "bench/report/views/hosts.h"

static const struct column columns[] = {
    TEXT("name", "row"),
    NUMBER("group", NULL),
    TEXT("workload", NULL),
    TEXT("exit", NULL),
    TEXT("mitigation", NULL),
    TEXT("site", NULL),
    TEXT("status", NULL),
    NUMBER("results", "n"),
    INTERVAL("cycles", "cycles"),
    SIGNED_INTERVAL("cost", "cost"),
    SIGNED_VALUE("direct", "direct"),
    SIGNED_VALUE("induced", "induced"),
    INTERVAL("rate", "rate"),
    TEXT("unit", "unit"),
    SIGNED_INTERVAL("rate_change", "change %"),
    TEXT("unverified", NULL),
    TEXT("reason", NULL),
    TEXT("note", NULL),
    CONTEXT,
    TEXT("route", NULL),
    TEXT("stands_for", NULL),
    NUMBER("boots", NULL),
    VALUE("vmm_cost", NULL),
    COST_WITHOUT_BARRIER,
    TEXT("options", NULL),
    TEXT("reach", NULL),
    {0},
};

/* Rows of one name that ran different things stand apart, so each says what it ran. */
static void say_variant(json_t *line, const struct row *row)
{
    annotate(line, row->variant.stands_for);
    annotate(line, row->variant.options);
    if (row->variant.route)
        annotate(line, intern("%s route", row->variant.route));
    if (row->code.sha256)
        annotate(line, intern("code %.8s", row->code.sha256));
    if (row->state == ROW_SHARED)
        annotate(line, "core not alone");
}

static const char *group_title(const struct host_group *group, const struct texts *differences,
                               bool tsc_differs)
{
    const char *rate =
        tsc_differs && group->tsc_hz > 0 ? intern(", TSC %.0f MHz", group->tsc_hz / 1e6) : "";

    return intern("Group %s, n = %s: %s%s", count_text(group->number), count_text(group->results),
                  host_in_words(&group->key, SAME_SETUP, differences), rate);
}

static void add_group(struct document *document, const char *title, const struct group *rows)
{
    static const struct column outlier_columns[] = {TEXT("name", "row"),
                                                    NUMBER("value", "its figure"),
                                                    NUMBER("typical", "typical"),
                                                    PROSE("file", "file"),
                                                    {0}};
    struct table *table = add_table(document, columns, title);

    table->chart = &cost_chart;
    add_table_without_barrier(document, rows);
    struct table *outliers =
        add_optional_table(document, outlier_columns, intern("Outliers in group %s", rows->name));
    EACH_OF(struct row, row, rows) {
        enum metric metric =
            same_text(row->spread.metric, metrics[COST].name) ? COST : row_main_metric(row);
        json_t *line = add_main_line(table, row, key_name(&row->key));
        if (line)
            say_variant(line, row);
        EACH(outlier, row->spread.outliers) {
            set_number(add_line(outliers, &outlier_schema, outlier, key_name(&row->key)), "typical",
                       row->figures[metric].value);
        }
    }
}

static void add_summary(struct document *document, const struct fleet_summary *summary)
{
    document->conclusion =
        or_else(summary->conclusion,
                intern("The kernel's barrier takes %s cores, and a BHB clear would save %s.",
                       interval_text(summary->usage.cores, false),
                       interval_text(summary->usage.saving, false)));
    document->opens_with_conclusion = true;
    add_hosts_table(document, "Hosts, the dearest first (estimates)", &summary->hosts);
    if (summary->dearest_vms.count)
        add_hosts_table(document, "The VMs that pay most (estimates)", &summary->dearest_vms);
}

static void add_cores(struct document *document, const struct result *fleet)
{
    EACH(core, fleet->fleet->cores) {
        const char *name =
            intern("Result %zu, CPU %.0f%s%s", core_at + 1, core->host.cpu_number,
                   core->host.core_type ? ", " : "", or_else(core->host.core_type, ""));
        size_t first = document->tables.count;
        document->result = core;
        ADD_FACT(document, intern("Result %zu", core_at + 1), "%s, microcode %s",
                 or_else(core->host.cpu, "unknown"), or_else(core->host.microcode, "unknown"));
        build_measurement(document, core);
        for (struct table **table = document->tables.items + first;
             table < document->tables.items + document->tables.count; table++)
            (*table)->title = intern("%s. %s", name, (*table)->title);
    }
    document->result = fleet;
    document->title = "exitbench: cost of each sequence with no VMM, in TSC cycles";
}

static void build_fleet(struct document *document, const struct result *result)
{
    const struct host_groups *hosts = &result->fleet->groups;
    SCOPED struct texts differences = hosts_differ_in(hosts), without_vm = {0};
    SCOPED_GROUPS struct groups by_number = {0};
    bool tsc_differs = false;

    if (result->fleet->cores.count) {
        add_cores(document, result);
        return;
    }
    document->conclusion = intern("The results fall into %zu group%s of like hosts.", hosts->count,
                                  hosts->count == 1 ? "" : "s");
    if (isfinite(result->fleet->summary.host_count))
        add_summary(document, &result->fleet->summary);
    EACH(group, *hosts) {
        tsc_differs |= tsc_rates_differ(group->tsc_hz, hosts->items[0]->tsc_hz);
    }
    EACH(row, result->rows) {
        if (group_of_row(result, row))
            groups_add(&by_number, intern("%.0f", row->spread.group), row);
        list_exit_without_vm(&without_vm, &row->key);
        note_row(document, row);
    }
    EACH(rows, by_number) {
        add_group(document,
                  group_title(group_of_row(result, rows->items[0]), &differences, tsc_differs),
                  rows);
    }
    document->one_scale = true;
    ADD_NOTE(document, "Groups are never pooled. Intervals are 95%%, across the n results of a "
                       "row; a lone result keeps its own.");
    note_exits_without_vm(document, &without_vm);
}

static void build_import(struct document *document, const struct result *result)
{
    struct table *table = add_table(document, columns, NULL);

    document->conclusion = intern("This output of %s has %zu kinds of run.",
                                  or_else(result->source, "another tool"), result->rows.count);
    ADD_FACT(document, "Source", "%s", or_else(result->source, ""));
    EACH(row, result->rows) {
        say_variant(add_line(table, &row_schema, row, key_name(&row->key)), row);
        note_row(document, row);
    }
    if (result->lines_left_out > 0)
        ADD_NOTE(document, "Lines that hold no result and were left out: %.0f.",
                 result->lines_left_out);
    ADD_NOTE(document, "Intervals are 95%%, across the n runs in the file; one run has none. The "
                       "file does not say what host it came from.");
}

VIEW(fleet, KIND_FLEET, "exitbench: many results, by CPU, microcode and kernel", columns + 1,
     build_fleet);
VIEW(import, KIND_IMPORT, "exitbench: imported runs", columns + 2, build_import);
