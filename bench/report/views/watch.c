/* `watch`: each running VM and its rate of exits. */
#include "bench/result/watch.h"
#include "bench/report/view.h"

static const struct column columns[] = {
    TEXT("vm", "VM"),
    TEXT("source", NULL),
    TEXT("status", NULL),
    NUMBER("pid", NULL),
    NUMBER("vcpus", "vCPUs"),
    INTERVAL("user_exits_per_second", "exits/s"),
    NUMBER("peak", "peak"),
    NUMBER("user_exits", "counted"),
    NUMBER("seconds", NULL),
    TEXT("note", NULL),
    TEXT("reason", NULL),
    CONTEXT,
    NUMBER("exits_per_second", "all exits/s"),
    NUMBER("reloads_per_second", NULL),
    {0},
};

static const struct chart rate_chart = {"user_exits_per_second", "Userspace exits a second", true};

static void build(struct document *document, const struct result *result)
{
    struct table *table = add_table(document, columns, "Exits to userspace");
    double sum = 0;

    table->chart = &rate_chart;
    ADD_FACT(document, "Source", "%s, for %.1f s", texts_join(&result->watch->sources, "; "),
             result->method.seconds);
    EACH(vm, result->watch->rows) {
        json_t *line = add_line(table, &vm_row_schema, vm, vm->vm);
        SCOPED struct texts shares = {0};
        EACH(reason, vm->reasons) {
            PUSH(shares,
                 intern("%s %.0f%%", reason->name, 100 * reason->user_exits / vm->user_exits));
        }
        annotate(line, or_else(texts_join(&shares, ", "), NULL));
        annotate(line, or_else(vm->reason, vm->note));
        sum += vm->status == ROW_OK ? vm->user_exits_per_second.value : 0;
    }
    document->conclusion =
        sum > 0 ? intern("The counted VMs exit to userspace %.0f times a second in all.", sum)
                : "No exit to userspace was counted.";
    ADD_NOTE(document, "%s",
             result->watch->rows.count
                 ? "The counts are KVM's own. An interval is 95%, across the samples of a rate. "
                   "The estimate command turns a saved watch into cores."
                 : "No VM was running.");
}

VIEW(watch, KIND_WATCH, "exitbench: running VMs", columns, build);
