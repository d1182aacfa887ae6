/* How often the whole host switches tasks and makes system calls. */
#pragma once

#include "host-vmm/host/host.h"

struct activity {
    const struct host *host;
    double started, switches, faults;
    LIST(int) counters; /* of system calls, one for each CPU */
};

/* Counting system calls needs root, and adds a little to each while it lasts. */
struct activity activity_start(const struct host *host, bool counts_calls);
/* Each rate is NAN if it could not be read. */
void activity_finish(struct activity *activity, double *switches, double *faults, double *calls);
