/* `watch`: each running VM and its rate of exits. */
#include "bench/explain/records/records.h"
#include "bench/report/view.h"

#define FIELDS                                                                                     \
    "vm source status pid vcpus user_exits_per_second+- peak user_exits seconds note reason "      \
    "exits_per_second reloads_per_second"

static void build(struct document *document, const struct result *result)
{
    struct table *table = add_table(document, "Exits to userspace");
    double sum = 0;

    table->chart = "Userspace exits a second";
    ADD_FACT(document, "Source", "%s, for %.1f s", texts_join(&watch_of(result)->sources, "; "),
             result->method.seconds);
    EACH(vm, watch_of(result)->rows) {
        struct line *line = add_line(table, "VM", vm->vm);
        line->bar = vm->user_exits_per_second;
        set_figure(line, "vCPUs", number_text(as_number(vm->vcpus), 0, false));
        set_figure(line, "exits/s", interval_text(vm->user_exits_per_second, false));
        set_figure(line, "peak", value_text(vm->peak));
        set_figure(line, "counted", number_text(vm->user_exits, 0, false));
        set_figure(line, "all exits/s", value_text(vm->exits_per_second));
        SCOPED(texts) shares = {0};
        EACH(reason, vm->reasons) {
            PUSH(shares,
                 textf("%s %.0f%%", reason->name, 100 * reason->user_exits / vm->user_exits));
        }
        annotate(line, shares.count ? textf("exit reasons: %s", texts_join(&shares, ", ")) : NULL);
        annotate(line, or_else(vm->reason, vm->note));
        sum += vm->status == ROW_OK ? vm_rate_over(vm, result->method.seconds) : 0;
    }
    if (!watch_of(result)->rows.count)
        document->conclusion = "No VM was running.";
    else if (sum > 0)
        document->conclusion =
            textf("Over the whole watch, the counted VMs exited to userspace %s times a second.",
                  count_text(sum));
    else
        document->conclusion = "No exit to userspace was counted.";
    ADD_NOTE(document, "The counts are KVM's own. An interval is 95%%, across the samples of a "
                       "rate. The estimate command turns a saved watch into cores.");
}

static void add_samples(struct samples *samples, const struct result *result)
{
    const struct watch_body *watch = watch_of(result);

    EACH(row, watch->rows) {
        SCOPED(properties) labels = {0};
        add_label(&labels, "vm", row->vm);
        add_sample(samples, &labels, NULL,
                   (struct sample){"user_exits_per_second", "exits/s", "A VM's exits to userspace",
                                   .figure = row->user_exits_per_second});
    }
}

VIEW(watch, &watch_kind, "exitbench: running VMs", FIELDS, build, add_samples,
     .may_lack_samples = true);
