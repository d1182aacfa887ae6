/* Adds up each VM's counts as sums, so that a long watch needs no more memory. */
#include "bench/explain/watch/watch.h"

/* A shorter step is a VM's first moments, and would make a peak of its start. */
#define LEAST_PEAK_SECONDS 0.1
#define MOST_EXITS_A_SECOND 2e7 /* of one vCPU; no CPU is that fast */

struct watched *watched_new(struct watch *watch, const char *name, const char *source)
{
    struct watched *vm = duplicate(&(struct watched){.name = name, .source = source}, sizeof(*vm));

    PUSH(watch->vms, vm);
    return vm;
}

void watched_count(struct watched *vm, uint64_t count, double time)
{
    bool was_reset = count < vm->count;
    uint64_t exits = was_reset ? count : count - vm->count;
    double seconds = time - vm->time;

    if (vm->has_count && seconds > 0) {
        vm->was_reset |= was_reset;
        vm->exits += exits;
        vm->steps++;
        vm->timed_exits += (double)exits;
        vm->seconds += seconds;
        vm->squares += (double)exits * (double)exits / seconds;
        if (seconds >= LEAST_PEAK_SECONDS)
            vm->peak = fmax(vm->peak, (double)exits / seconds);
    }
    vm->has_count = true;
    vm->ended = false;
    vm->count = count;
    vm->time = time;
}

void watched_end(struct watched *vm, uint64_t count, double time)
{
    if (vm->timed_exits == 0 && count > vm->count)
        watched_count(vm, count, time);
    else if (vm->has_count && count > vm->count)
        vm->exits += count - vm->count;
    vm->ended = true;
    vm->has_count = false;
}

void watched_side_count(struct watched *vm, enum vm_counter counter, double count, double time)
{
    struct side_count *side = &vm->sides[counter];

    if (side->time > 0 && count >= side->count) {
        side->events += count - side->count;
        side->seconds += time - side->time;
    }
    side->count = count;
    side->time = time;
}

static struct vcpu_counts *last_counts_of(struct watched *vm, struct vcpu_counts vcpu)
{
    EACH_AT(last_at, last, vm->last_counts) {
        if (last.id == vcpu.id)
            return &vm->last_counts.items[last_at];
    }
    PUSH(vm->last_counts, vcpu);
    return &vm->last_counts.items[vm->last_counts.count - 1];
}

void watched_vcpus(struct watched *vm, const struct vcpu_list *vcpus, double time)
{
    double most = MOST_EXITS_A_SECOND * fmax(time - vm->time, 1);
    bool has[VM_COUNTERS] = {false};

    EACH(vcpu, *vcpus) {
        struct vcpu_counts *last = last_counts_of(vm, vcpu);
        for (enum vm_counter counter = 0; counter < VM_COUNTERS; counter++) {
            double step = vcpu.counts[counter] - last->counts[counter];
            bool is_possible = step >= 0 && step <= most;
            vm->sums[counter] += is_possible ? step : 0;
            vm->was_reset |= counter == COUNT_RETURNS && isfinite(step) && !is_possible;
            has[counter] |= isfinite(vcpu.counts[counter]);
        }
        *last = vcpu;
    }
    vm->vcpus = (uint32_t)vcpus->count;
    watched_count(vm, (uint64_t)vm->sums[COUNT_RETURNS], time);
    for (enum vm_counter counter = COUNT_EXITS; counter < VM_COUNTERS; counter++)
        if (has[counter])
            watched_side_count(vm, counter, vm->sums[counter], time);
}

bool watch_has(const struct watch *watch, pid_t pid, const char *source)
{
    /* The sources that are given targets come first, so the search can stop at the other's VMs. */
    for (size_t i = 0; i < watch->vms.count && watch->vms.items[i]->source != source; i++)
        if (pid > 0 && watch->vms.items[i]->pid == pid)
            return true;
    return false;
}
