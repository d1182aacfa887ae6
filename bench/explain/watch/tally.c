/* Works out each VM's rate of exits, and its interval. */
#include "bench/explain/watch/tally.h"

#include "host-vmm/kvm/reasons.h"

/* The count is exact. The interval is for the longer-term mean, given the rate's swings. */
static struct interval rate_of(const struct watched *vm)
{
    double mean = vm->timed_exits / vm->seconds;
    double variance = fmax(vm->squares / vm->seconds - mean * mean, 0);

    if (vm->steps < 2)
        return lone_value(mean);
    struct interval rate = student_interval(mean, sqrt(variance / (vm->steps - 1)), vm->steps - 1);
    rate.low = fmax(rate.low, 0);
    return rate;
}

static void describe_counts(struct vm_row *row, const struct watched *vm)
{
    row->status = ROW_OK;
    row->user_exits_per_second = rate_of(vm);
    row->peak = fmax(vm->peak, row->user_exits_per_second.value);
    row->user_exits = (double)vm->exits;
    row->seconds = vm->seconds;
    row->exits_per_second = vm->sides[COUNT_EXITS].events / vm->sides[COUNT_EXITS].seconds;
    row->reloads_per_second = vm->sides[COUNT_RELOADS].events / vm->sides[COUNT_RELOADS].seconds;
    for (size_t i = 0; i < WATCHED_REASONS; i++) {
        double exits = (double)vm->reasons[i];
        struct reason_rate reason = {exit_reason_name(i), exits,
                                     row->user_exits_per_second.value * exits / row->user_exits};
        if (vm->reasons[i])
            PUSH(row->reasons, duplicate(&reason, sizeof(reason)));
    }
    if (vm->began_late)
        remark(&row->note, "it started during the watch");
    if (vm->was_reset)
        remark(&row->note,
               "its count was reset during the watch, and the exits just before that are missed");
    if (vm->ended)
        remark(&row->note, "%s", or_else(vm->trouble, "it ended during the watch"));
}

void watch_describe(const struct watch *watch, struct watch_body *body)
{
    EACH(vm, watch->vms) {
        struct vm_row *row = schema_new(&vm_row_schema);
        PUSH(body->rows, row);
        row->vm = vm->name;
        row->source = vm->source;
        row->note = vm->note;
        if (vm->pid)
            row->pid = vm->pid;
        if (vm->vcpus)
            row->vcpus = vm->vcpus;
        if (vm->seconds > 0) {
            describe_counts(row, vm);
        } else {
            row->status = ROW_UNAVAILABLE;
            row->reason = or_else(vm->trouble, "it was not seen for long enough to be counted");
        }
    }
}
