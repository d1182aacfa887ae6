/* `--counters`: perf events, read at the edges of blocks and never inside the hot loop. */
#pragma once

#include "bench/measure/session.h"
#include "host-vmm/sites/testbed.h"

/* Puts those of the request's counters that work here into the session, and warns of the rest. */
int counters_choose(struct session *session, struct error *error);

/* One launch's counters. */
struct perf_counters {
    size_t count;
    int fds[MAX_COUNTERS];
    uint64_t before[MAX_COUNTERS];
    uint64_t overhead[MAX_COUNTERS]; /* what the edges of a block add by themselves */
};

int perf_counters_open(struct perf_counters *counters, const struct session *session,
                       struct testbed *testbed, struct error *error);
void perf_counters_start(struct perf_counters *counters);
/* Gives the block a level for each counter: its events an exit since perf_counters_start(). */
void perf_counters_stop(const struct perf_counters *counters, struct block *block);
/* A pinned event that got no counter opens, and then reads as empty. This closes such a one. */
int counter_check(int fd, struct error *error);
