/* Many machines' results: summarised within groups of like hosts, and never across them. */
#pragma once

#include "bench/compare/pool.h"
#include "bench/explain/records/records.h"

enum { GROUP_LIMIT = 10000 };

/* Results are added one at a time, and the fleet frees most of each. */
struct fleet {
    struct result *result;
    struct pools pools;
};

struct fleet fleet_open(void);
/* The result must last until the fleet is finished. */
void fleet_add(struct fleet *fleet, struct result *result);
struct result *fleet_finish(struct fleet *fleet);
