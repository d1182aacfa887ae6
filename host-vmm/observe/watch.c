/* Adds up each VM's counts as sums, so that a long watch needs no more memory. */
#include "host-vmm/observe/watch.h"

#include <math.h>

/* A shorter step is a VM's first moments, and would make a peak of its start. */
#define LEAST_PEAK_SECONDS 0.1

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
        vm->resets += was_reset;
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
