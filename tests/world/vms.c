/* Running VMs. vms=RATE:FROM-TO,... gives each one's exits a second, and the seconds of its life.
 */
#include <math.h>
#include <stdlib.h>

#include "bench/explain/watch/watch.h"
#include "lib/base/child.h"
#include "tests/world/world.h"

enum { MOST_VMS = 64, FIRST_PID = 100 };

static struct watched *seen[MOST_VMS];

static void sample(struct watch *watch)
{
    double now = seconds_now();
    char *rest = (char *)setting_text("vms");

    for (int number = 0; rest && number < MOST_VMS; number++) {
        double rate = strtod(rest, &rest);
        double from = strtod(rest + 1, &rest);
        double to = strtod(rest + 1, &rest);
        struct watched *vm = seen[number];

        rest = *rest == ',' ? rest + 1 : NULL;
        if (now < from || (vm && vm->ended))
            continue;
        if (!vm) {
            vm = seen[number] =
                watched_new(watch, textf("%d (qemu)", FIRST_PID + number), "debugfs");
            vm->pid = FIRST_PID + number;
            vm->vcpus = 1;
            vm->began_late = from > 0;
            if (vm->began_late)
                watched_count(vm, 0, from);
        }
        watched_count(vm, (uint64_t)llround(rate * (fmin(now, to) - from)), fmin(now, to));
        vm->ended = now >= to;
    }
}

static int open_source(struct watch *watch)
{
    sample(watch);
    return STATUS_OK;
}

/* WRAPPED(data, debugfs_source) */
const struct count_source __wrap_debugfs_source = {
    .name = "debugfs", .open = open_source, .sample = sample};
