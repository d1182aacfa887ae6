/* `io`: workloads as rows and mitigations as columns. */
#include "bench/report/views/costs.h"
#include "host-vmm/base/text.h"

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
    {0},
};

/* Paths into a pivoted row: a mitigation's own name may hold dots. */
static const char *slot_path(size_t index)
{
    return keep("m%zu", index);
}

static json_t *pivot_row(const char *workload, const json_t *group, const struct column *figure)
{
    json_t *line = json_pack("{ss}", "workload", workload), *first = json_array_get(group, 0);
    char buffer[CELL_SIZE];
    if (row_excuse(first)) {
        SET_TEXT(line, "status", "%s", row_excuse(first));
        return line;
    }
    if (!figure->is_change && get_field(first, "exits_per_op"))
        SET_TEXT(line, "exits", "%.2f", get_number(first, "exits_per_op.value"));
    FOR_EACH(row, group) {
        const char *mark = !figure->is_change                             ? ""
                           : text_is(row, "verdict", "indistinguishable") ? " ~"
                           : text_is(row, "verdict", "too-few-runs")      ? " ?"
                                                                          : " !";
        if (row_excuse(row))
            SET_TEXT(line, slot_path(row_index), "%s", row_excuse(row));
        else if (row_index || !figure->is_change)
            SET_TEXT(line, slot_path(row_index), "%s%s", cell_text(row, figure, buffer), mark);
    }
    return line;
}

static void add_pivot(struct document *document, json_t *groups, const char *title,
                      const struct column *figure)
{
    struct column wanted[MAX_COLUMNS] = {TEXT("workload", "workload")};
    json_t *lines = json_array(), *headings = NULL, *group;
    const char *workload;
    size_t count = 1;
    json_object_foreach(groups, workload, group) {
        json_array_append_new(lines, pivot_row(workload, group, figure));
        if (!headings && row_is_ok(json_array_get(group, 0)))
            headings = cost_rows(group);
    }
    FOR_EACH(row, headings) {
        if (count < MAX_COLUMNS - 2)
            wanted[count++] = (struct column)NUMBER(slot_path(row_index),
                                                    keep("%s", get_text(row, "mitigation")));
    }
    wanted[count] = (struct column)NUMBER("exits", "exits/op");
    document_add_table(document, json_string(title), wanted, lines);
    json_decref(headings);
}

static void build(struct document *document)
{
    json_t *groups = rows_grouped(record_rows(document->record), "workload"), *group;
    const char *workload;
    add_pivot(document, groups, "Operations a second", &(struct column)VALUE("rate", ""));
    add_pivot(document, groups, "Change in rate against the control, in percent",
              &(struct column)SIGNED_INTERVAL("rate_change", ""));
    json_object_foreach(groups, workload, group) {
        add_versus_table(document, group);
    }
    json_decref(groups);
    ADD_TEXT(document->notes,
             "! marks a change that was told from none, and ? too few launches. evfd is ioeventfd: "
             "with it on, a request makes no userspace exit, so no mitigation runs.");
    add_cost_notes(document);
}

VIEW(io, "io", "exitbench: throughput through QEMU's virtio devices", columns, build);
