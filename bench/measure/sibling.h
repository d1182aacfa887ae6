/* Checks the probe of the core's state against the kernel's count of the sibling's idle time. */
#pragma once

#include "bench/result/result.h"
#include "host-vmm/host/host.h"

/* Start it zeroed, and call the first two around each launch. */
struct sibling_check {
    const struct host *host;
    int cpu; /* the sibling in this launch; negative if there is nothing to check */
    double idle_before, all_before;
    double idle, ticks, blocks, busy_blocks;
};

void sibling_begin(struct sibling_check *check, const struct host *host, int cpu);
void sibling_end(struct sibling_check *check, uint64_t blocks, uint64_t busy_blocks);
bool sibling_disagrees(const struct sibling_check *check);
/* Makes every row one of all its rounds, and says why. */
void forget_states(struct result *result, const struct sibling_check *check);
