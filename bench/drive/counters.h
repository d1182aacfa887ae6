/* `--counters`: perf events, read at the edges of blocks and never inside the hot loop. */
#pragma once

#include "bench/engine/session.h"
#include "host-vmm/sites/rig.h"

/* Puts those of the request's counters that work here into the session, and warns of the rest. */
int counters_choose(struct session *session, struct error *error);

/* One launch's counters. */
struct meter {
    size_t count;
    int fds[MAX_COUNTERS];
    uint64_t before[MAX_COUNTERS];
    uint64_t overhead[MAX_COUNTERS]; /* what the edges of a block add by themselves */
};

int meter_open(struct meter *meter, const struct session *session, struct rig *rig,
               struct error *error);
void meter_start(struct meter *meter);
/* Gives the block a level for each counter: its events an exit since meter_start(). */
void meter_stop(const struct meter *meter, struct block *block);
