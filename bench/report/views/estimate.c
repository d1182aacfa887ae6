/* `estimate`: the cores that each mitigation takes, for each VM, each host and all. */
#include <math.h>
#include <string.h>

#include "bench/report/views/costs.h"
#include "bench/result/estimate.h"

static const struct column columns[] = {
    TEXT("name", "row"),
    TEXT("exit", NULL),
    TEXT("mitigation", NULL),
    TEXT("status", NULL),
    SIGNED_VALUE("cost", "cycles/exit"),
    INTERVAL("share", "% of a core"),
    VALUE("peak_share", "at peak"),
    VERDICT("verdict", "verdict"),
    TEXT("upper_bound", NULL),
    TEXT("unverified", NULL),
    TEXT("reason", NULL),
    TEXT("note", NULL),
    CONTEXT,
    TEXT("host", NULL),
    TEXT("vm", NULL),
    VALUE("user_exits_per_second", NULL),
    VALUE("cores", NULL),
    VALUE("cores_if_shared", NULL),
    VALUE("saving", NULL),
    TEXT("cost_from", NULL),
    TEXT("lower_bound", NULL),
    TEXT("exceeds_vcpus", NULL),
    TEXT("rough", NULL),
    TEXT("applies", NULL),
    NUMBER("events_per_second", NULL),
    NUMBER("cores_at_most", NULL),
    TEXT("no_saving", NULL),
    {0},
};

static const struct column in_cores[] = {
    TEXT("name", "row"),
    INTERVAL("cores", NULL),
    NUMBER("exits", "exits/s"),
    INTERVAL("cores", "cores"),
    VALUE("cores_if_shared", "if SMT is busy"),
    INTERVAL("saving", "saving"),
    {0},
};

enum { MOST_HOSTS_DRAWN = 20 };

static const struct chart cores_chart = {"cores", "Cores", true};

static void add_estimate_line(struct table *table, const struct estimate_row *row, const char *name)
{
    json_t *line = add_line(table, &estimate_row_schema, row, name);

    set_number(line, "exits",
               fmax(row->usage.events_per_second, row->usage.user_exits_per_second.value));
    if (usage_can_rise(&row->usage))
        annotate(line, intern("up to %.2g cores if its vCPUs share their CPUs",
                              row->usage.cores_at_most));
    if (row->applies == FLAG_NO)
        annotate(line, "only if it were run; the kernel does not run it on exits");
    if (row->usage.lower_bound)
        annotate(line, "a lower bound");
    if (row->usage.rough)
        annotate(line, "rough: from a cost with no VM");
    if (row->exceeds_vcpus)
        annotate(line, "more than its vCPUs could spend");
}

/* The row is named by its mitigation, after what sets it apart in this table. */
static void add_cores_line(struct table *table, const struct estimate_row *row, const char *by)
{
    table->chart = &cores_chart;
    add_estimate_line(
        table, row,
        intern("%s%s%s", or_else(by, ""), by ? " " : "", or_else(row->row.key.mitigation, "")));
}

static void add_by_host(struct document *document, const struct estimate_body *body)
{
    SCOPED_GROUPS struct groups hosts = {0};
    struct table *table = add_optional_table(document, in_cores, "All VMs together");

    EACH(row, body->total) {
        add_cores_line(table, row, NULL);
        if (row->vms < body->vms)
            annotate(json_array_get(table->rows, row_at),
                     intern("on %.0f of the %.0f VMs", row->vms, body->vms));
    }
    EACH(row, body->rows) {
        groups_add(&hosts, or_else(row->host, ""), row);
    }
    table = add_optional_table(document, in_cores, "Each host");
    EACH(row, body->hosts) {
        if (hosts.count > 1)
            add_cores_line(table, row, basename(or_else(row->host, "")));
    }
    EACH(rows, hosts) {
        table = add_optional_table(
            document, in_cores,
            intern("Each VM%s%s", rows->name[0] ? " of " : "", basename(rows->name)));
        EACH_OF(struct estimate_row, row, rows) {
            add_cores_line(table, row, row->vm);
        }
        if (hosts.count > MOST_HOSTS_DRAWN)
            table->chart = NULL;
    }
    document->one_scale = true;
}

static void add_shares(struct document *document, const struct estimate_body *body)
{
    struct table *table =
        add_table(document, columns,
                  body->upper_bound == FLAG_YES ? "Upper bound on each mitigation's share"
                                                : "Each mitigation's share");
    bool has_more = false;

    EACH(row, body->rows) {
        add_estimate_line(table, row, key_name(&row->row.key));
        has_more |= isfinite(row->usage.saving.value) || isfinite(row->cores_if_shared.value);
    }
    if (!has_more)
        return;
    table = add_optional_table(document, in_cores, "In cores");
    EACH(row, body->rows) {
        add_cores_line(table, row, row->row.key.exit);
    }
}

static const char *largest_share(const struct estimate_body *body)
{
    const struct estimate_rows *rows = body->total.count ? &body->total : &body->rows;
    const struct estimate_row *largest = NULL;

    EACH(row, *rows) {
        if (row->usage.cores.value > (largest ? largest->usage.cores.value : -INFINITY))
            largest = row;
    }
    if (!largest)
        return NULL;
    const char *bound = largest->usage.lower_bound ? "at least" : "about";
    return intern("At this rate, %s %s %s %.2g cores.", or_else(largest->row.key.mitigation, ""),
                  largest->applies == FLAG_NO ? "would take" : "takes",
                  body->upper_bound == FLAG_YES ? "at most" : bound, largest->usage.cores.value);
}

static void build(struct document *document, const struct result *result)
{
    const struct estimate_body *body = result->estimate;
    SCOPED_GROUPS struct groups by_source = {0};

    document->conclusion = or_else(body->summary.conclusion, largest_share(body));
    document->opens_with_conclusion = true;
    ADD_FACT(document, "Rate", "%.0f %s a second", body->exit_rate,
             body->upper_bound == FLAG_YES || body->counts_all_exits ? "exits of all kinds"
                                                                     : "userspace exits");
    if (isfinite(body->peak_exit_rate))
        ADD_FACT(document, "Peak", "%.0f a second", body->peak_exit_rate);
    if (result->baseline)
        ADD_FACT(document, "Saving", "in cores, against %s", result->baseline);
    if (body->total.count)
        add_by_host(document, body);
    else
        add_shares(document, body);
    EACH(row, body->rows) {
        if (row->cost_from)
            groups_add(&by_source, row->cost_from, &row->row);
        note_row(document, &row->row);
        note_row(document, &(struct row){.key = row->row.key, .note = row->no_saving});
    }
    EACH(rows, by_source) {
        SCOPED struct texts names = {0};
        SCOPED_INDEX struct index seen = {0};
        EACH_OF(struct row, row, rows) {
            if (!index_repeats(&seen, or_else(row->key.mitigation, "")))
                PUSH(names, or_else(row->key.mitigation, ""));
        }
        ADD_NOTE(document, "%s: %s.", texts_join(&names, ", "), rows->name);
    }
    EACH(assumption, body->assumptions) {
        ADD_NOTE(document, "%s", assumption);
    }
}

VIEW(estimate, KIND_ESTIMATE, "exitbench: share of a core at a given exit rate", columns + 1,
     build);
