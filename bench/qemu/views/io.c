/* `io`: workloads as rows and mitigations as columns. */
#include "bench/measure/views/costs.h"
#include "bench/qemu/records.h"

/* Below these, the few exits are the VMM's housekeeping and not the workload's. */
#define LEAST_EXITS_AN_OPERATION 0.005
#define LEAST_EXITS_A_SECOND 10

#define FIELDS                                                                                     \
    "workload " COST_FIELDS                                                                        \
    " rate+- rate_change+- exits_per_op+- unit streams exits_per_second counts.kvm_user_exits"

static bool has_no_exits(const struct row *row)
{
    if (row->unit)
        return row->exits_per_second < LEAST_EXITS_A_SECOND;
    return row->figures[EXITS_PER_OP].value < LEAST_EXITS_AN_OPERATION;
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
            return textf("%s, ioeventfd %s: change in rate, in percent", blocks[i][1],
                         io_row_of(row)->ioeventfd == FLAG_YES ? "on" : "off");
    return "Change in rate against each mitigation's control, in percent";
}

/* Without what its block's title says. */
static const char *line_name(const struct row *row)
{
    const char *workload = key_subject(&row->key);

    if (!row->unit)
        return workload;
    const char *vcpus = count_text(as_number(io_row_of(row)->vcpus));
    if (starts_with(workload, "fio-"))
        return textf("%.*s %s vCPU", (int)strcspn(workload, "/"), workload, vcpus);
    return textf("%.*s %s vCPU %s str", (int)strcspn(workload, "-"), workload, vcpus,
                 count_text(as_number(io_row_of(row)->streams)));
}

static void add_workload(struct table *table, struct table *drawn, const struct group *rows)
{
    const struct row *none = rows->items[0];
    struct line *line = add_line(table, "workload", line_name(none));
    double rate = none->figures[RATE].value;

    if (none->status > ROW_OK) {
        annotate(line, row_status_names[none->status]);
        return;
    }
    annotate(line, none->on_top_of ? ON_TOP : NULL);
    if (none->unit) {
        set_figure(line, textf("none, %s", none->unit), with_prefix(rate, rate, false));
        set_figure(line, "exits/s", count_text(none->exits_per_second));
    } else {
        set_figure(line, "none, ops/s", value_text(rate));
        set_figure(line, "exits/op", number_text(none->figures[EXITS_PER_OP].value, 0.1, false));
    }
    EACH_OF(struct row, row, rows) {
        const char *name = marked_name(row, row->key.mitigation);
        if (row == none || row->status == ROW_UNAVAILABLE)
            continue;
        if (row->status > ROW_OK || has_no_exits(row)) {
            set_figure(line, name,
                       row->status > ROW_OK ? row_status_names[row->status] : "no exits");
            continue;
        }
        set_figure(line, name, interval_text(row->figures[RATE_CHANGE], true));
        if (row->variant.unverified)
            explain_star(table);
        add_quoted_line(drawn, row, "row", key_name(&row->key));
    }
}

static void build(struct document *document, const struct result *result)
{
    SCOPED(groups) workloads = rows_by_subject(result), blocks = {0};
    struct table *costs = add_table(document, "Added to each operation");

    costs->is_detail = !result->baseline;
    EACH(rows, workloads) {
        groups_add(&blocks, block_of(rows->items[0]), rows);
    }
    EACH(block, blocks) {
        struct table *table = add_table(document, block->name);
        EACH_OF(struct group, rows, block) {
            add_workload(table, costs, rows);
        }
    }
    conclude_with_verdicts(document);
    ADD_NOTE(document, "With an ioeventfd (evfd) or vhost, a workload makes no exit to userspace "
                       "for a mitigation to run on. The kernel's own barrier can still run there, "
                       "when a vCPU halts or is preempted.");
    add_cost_notes(document);
}

VIEW(io, &io_kind, "exitbench: throughput through QEMU's virtio devices", FIELDS, build);
