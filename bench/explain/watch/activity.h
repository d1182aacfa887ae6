/* How often the whole host enters the kernel and switches tasks. */
#pragma once

#include "host-vmm/host/host.h"

struct activity {
    const struct host *host;
    double started, switches;
    struct descriptors calls, faults; /* a counter on each CPU */
};

/* Counting the entries needs root, and slows each system call a little. */
struct activity activity_start(const struct host *host, bool counts_entries);
/* Each is a rate a second, or NAN. */
void activity_finish(struct activity *activity, double *switches, double *faults, double *calls);
