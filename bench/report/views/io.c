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

static const struct chart change_chart = {"rate_change", "Change in rate, in percent"};

static bool has_no_exits(const json_t *row)
{
    if (get_field(row, "unit"))
        return get_number(row, "exits_per_second") < LEAST_EXITS_A_SECOND;
    return get_number(row, "exits_per_op.value") < LEAST_EXITS_AN_OPERATION;
}

static const char *change_text(const json_t *row)
{
    if (row_excuse(row))
        return row_excuse(row);
    return has_no_exits(row) ? "did not run" : change_with_mark(row, "rate_change", "verdict");
}

/* The Linux guest's rows stand in blocks, as in the VMSCAPE table: one for each kind of device. */
static const char *block_of(const json_t *row)
{
    static const char *const blocks[][2] = {{"-user/", "User-mode network"},
                                            {"-bridge/", "Bridge"},
                                            {"-vhost/", "vhost"},
                                            {"fio-", "virtio-blk"}};

    for (size_t i = 0; i < COUNT(blocks) && get_field(row, "unit"); i++)
        if (strstr(get_text(row, "workload"), blocks[i][0]))
            return intern("%s, ioeventfd %s: change in rate, in percent", blocks[i][1],
                          get_flag(row, "ioeventfd") ? "on" : "off");
    return "Change in rate against each mitigation's control, in percent";
}

/* Without what its block's title says. */
static const char *line_name(const json_t *row)
{
    const char *workload = get_text(row, "workload");

    if (!get_field(row, "unit"))
        return workload;
    if (starts_with(workload, "fio-"))
        return intern("%.*s %.0f vCPU", (int)strcspn(workload, "/"), workload,
                      get_number(row, "vcpus"));
    return intern("%.*s %.0f vCPU %.0f str", (int)strcspn(workload, "-"), workload,
                  get_number(row, "vcpus"), get_number(row, "streams"));
}

static void add_line(struct pivot *pivot, const json_t *group)
{
    const json_t *none = json_array_get(group, 0);
    json_t *line = pivot_line(pivot, line_name(none));
    char buffer[CELL_SIZE];
    if (row_excuse(none)) {
        SET_TEXT(line, "status", "%s", row_excuse(none));
        return;
    }
    if (get_field(none, "on_top_of"))
        annotate(line, "on top of the kernel's barrier");
    const char *rate = cell_text(none, &(struct column)VALUE("rate", ""), buffer);
    if (get_field(none, "unit")) {
        double value = get_number(none, "rate.value");

        pivot_set(pivot, line, intern("none, %s", get_text(none, "unit")),
                  with_prefix(value, value, false));
        pivot_set(pivot, line, "exits/s", intern("%.0f", get_number(none, "exits_per_second")));
    } else {
        pivot_set(pivot, line, "none, ops/s", intern("%s", rate));
        pivot_set(pivot, line, "exits/op", intern("%.2f", get_number(none, "exits_per_op.value")));
    }
    FOR_EACH(row, group) {
        const char *star = get_flag(row, "unverified") ? "*" : "";
        /* One that cannot run on this host at all gets a note, and no column. */
        if (row_index && !text_is(row, "status", "unavailable"))
            pivot_set(pivot, line, intern("%s%s", get_text(row, "mitigation"), star),
                      change_text(row));
    }
}

static void add_chart(struct document *document)
{
    json_t *rows = named_rows(record_rows(document->record)), *drawn = json_array();
    FOR_EACH(row, rows) {
        if (!text_is(row, "mitigation", "none") && !has_no_exits(row))
            json_array_append(drawn, row);
    }
    json_decref(rows);
    struct table *table = document_add_table(document, NULL, columns, drawn);
    table->chart = &change_chart;
    table->chart_only = true;
}

static void add_blocks(struct document *document)
{
    json_t *blocks = json_object(), *block, *group;
    const char *title, *workload;

    FOR_EACH(row, record_rows(document->record)) {
        json_array_append(
            child_array(child_object(blocks, block_of(row)), get_text(row, "workload")), row);
    }
    json_object_foreach(blocks, title, block) {
        struct pivot pivot = pivot_open("workload");

        json_object_foreach(block, workload, group) {
            add_line(&pivot, group);
        }
        pivot_close(&pivot, document, title);
    }
    json_decref(blocks);
}

static void build(struct document *document)
{
    json_t *groups = rows_grouped(record_rows(document->record), "workload"), *group;
    const char *workload;

    add_blocks(document);
    add_chart(document);
    json_object_foreach(groups, workload, group) {
        add_versus_table(document, group);
    }
    json_decref(groups);
    ADD_TEXT(document->notes, "%s", MARKS_EXPLAINED);
    ADD_TEXT(document->notes, "'did not run': the workload makes no exit to userspace, as with an "
                              "ioeventfd (evfd) or vhost, so there is nothing to pay for.");
    add_cost_notes(document);
}

VIEW(io, "io", "exitbench: throughput through QEMU's virtio devices", columns, build);
