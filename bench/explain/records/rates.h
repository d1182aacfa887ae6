/* How often a VM exits to userspace, from whatever counted it. */
#pragma once

#include "bench/result/result.h"

struct exit_rate {
    const char *vm; /* NULL if it is the sum of all that the source saw */
    struct interval mean;
    double peak, seconds, vcpus; /* each 0 if unknown */
    double all_exits, reloads;   /* a second, as enum vm_counter has them; each 0 if unknown */
    bool is_total;               /* of all exits, because it did not count those to userspace */
    double presence;             /* the part of its watch for which the VM ran; 0 for all of it */
    const char *reason;          /* that of most of its exits, or NULL */
    const char *caveat;
    const struct result *origin; /* the watch or wrap that it is from, or NULL */
};

NAMED_LIST(exit_rates, struct exit_rate);
