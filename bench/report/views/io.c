/* `io`: workloads as rows and mitigations as columns. */
#include <string.h>

#include "bench/report/views/costs.h"

/* Below these, the few exits are the VMM's housekeeping and not the workload's. */
#define LEAST_EXITS_AN_OPERATION 0.005
#define LEAST_EXITS_A_SECOND 10

static const struct column columns[] = {
    TEXT("workload", NULL),
    COST_IDENTITY,
    VALUE("rate", NULL),
    VALUE("rate_change", NULL),
    VALUE("exits_per_op", NULL),
    VALUE("cycles", NULL),
    VALUE("cost", NULL),
    VERDICT("verdict", NULL),
    COST_EVIDENCE,
    CONTEXT,
    TEXT("unit", NULL),
    NUMBER("streams", NULL),
    NUMBER("exits_per_second", NULL),
    TEXT("on_top_of", NULL),
    NUMBER("counts.kvm_user_exits", NULL),
    {0},
};

static const struct chart change_chart = {"rate_change", "Change in rate, in percent", false};

static bool has_no_exits(const struct row *row)
{
    if (row->unit)
        return row->exits_per_second < LEAST_EXITS_A_SECOND;
    return row->figures[EXITS_PER_OP].value < LEAST_EXITS_AN_OPERATION;
}

static const char *change_text(const struct row *row)
{
    if (row->status > ROW_OK)
        return row_status_names[row->status];
    return has_no_exits(row) ? "did not run"
                             : change_with_mark(row->figures[RATE_CHANGE], row->test.verdict);
}

/* The Linux guest's rows stand in blocks, as in the VMSCAPE table: one for each kind of device. */
static const char *block_of(const struct row *row)
{
    static const char *const blocks[][2] = {{"-user/", "User-mode network"},
                                            {"-bridge/", "Bridge"},
                                            {"-vhost/", "vhost"},
                                            {"fio-", "virtio-blk"}};

    for (size_t i = 0; i < COUNT(blocks) && row->unit; i++)
        if (strstr(key_subject(&row->key), blocks[i][0]))
            return intern("%s, ioeventfd %s: change in rate, in percent", blocks[i][1],
                          row->ioeventfd == FLAG_YES ? "on" : "off");
    return "Change in rate against each mitigation's control, in percent";
}

/* Without what its block's title says. */
static const char *line_name(const struct row *row)
{
    const char *workload = key_subject(&row->key);

    if (!row->unit)
        return workload;
    if (starts_with(workload, "fio-"))
        return intern("%.*s %.0f vCPU", (int)strcspn(workload, "/"), workload, row->vcpus);
    return intern("%.*s %.0f vCPU %.0f str", (int)strcspn(workload, "-"), workload, row->vcpus,
                  row->streams);
}

static void add_workload(struct table *pivot, const struct group *rows)
{
    const struct row *none = rows->items[0];
    json_t *line = pivot_line(pivot, line_name(none));
    double rate = none->figures[RATE].value;

    if (none->status > ROW_OK) {
        SET_TEXT(line, "status", "%s", row_status_names[none->status]);
        return;
    }
    if (none->on_top_of)
        annotate(line, "on top of the kernel's barrier");
    if (none->unit) {
        pivot_set(pivot, line, intern("none, %s", none->unit), with_prefix(rate, rate, false));
        pivot_set(pivot, line, "exits/s", intern("%.0f", none->exits_per_second));
    } else {
        pivot_set(pivot, line, "none, ops/s", number_text(rate, rate, false));
        pivot_set(pivot, line, "exits/op", intern("%.2f", none->figures[EXITS_PER_OP].value));
    }
    EACH_OF(struct row, row, rows) {
        /* One that cannot run on this host at all gets a note, and no column. */
        if (row != none && row->status != ROW_UNAVAILABLE)
            pivot_set(pivot, line,
                      intern("%s%s", row->key.mitigation, row->variant.unverified ? "*" : ""),
                      change_text(row));
    }
}

static void build(struct document *document, const struct result *result)
{
    SCOPED_GROUPS struct groups workloads = rows_by_subject(result), blocks = {0};

    EACH(rows, workloads) {
        groups_add(&blocks, block_of(rows->items[0]), rows);
    }
    EACH(block, blocks) {
        struct table *pivot = add_pivot(document, "workload", block->name);
        EACH_OF(struct group, rows, block) {
            add_workload(pivot, rows);
        }
    }
    struct table *drawn = add_table(document, columns, NULL);
    drawn->chart = &change_chart;
    drawn->chart_only = true;
    EACH(row, result->rows) {
        if (!row_is_baseline(row) && !has_no_exits(row))
            add_line(drawn, &row_schema, row, key_name(&row->key));
    }
    EACH(rows, workloads) {
        add_versus_table(document, rows);
    }
    conclude_with_verdicts(document);
    ADD_NOTE(document, "%s", MARKS_EXPLAINED);
    ADD_NOTE(document, "'did not run': the workload makes no exit to userspace, as with an "
                       "ioeventfd (evfd) or vhost, so ours did not run. The kernel's own barrier "
                       "can still run there, when a vCPU halts or is preempted.");
    add_cost_notes(document);
}

VIEW(io, KIND_IO, "exitbench: throughput through QEMU's virtio devices", columns, build);
