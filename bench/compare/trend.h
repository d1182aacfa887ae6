/* Follows each row through many results in order of time, and finds where it stepped. */
#pragma once

#include "bench/compare/pool.h"
#include "bench/compare/records/trend.h"

struct trend_builder {
    struct result *result; /* the caller frees it */
    struct pools pools;
};

struct trend_builder trend_open(void);
/* As with a fleet, the result must last until the end, and most of it is freed. */
void trend_add(struct trend_builder *builder, struct result *result);
int trend_finish(struct trend_builder *builder, struct error *error);
