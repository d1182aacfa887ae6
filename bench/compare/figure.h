/* Chooses the figure by which runs can be set against each other, and reads it from each. */
#pragma once

#include "bench/compare/pool.h"

struct figure_choice {
    enum metric metric; /* CYCLES, COST or RATE */
    enum core_state state;
    bool in_core; /* it is read in core cycles */
    bool in_time; /* the TSC rates differ, so it is given in nanoseconds */
};

/* The best that both pools have. They may be the same one. */
struct figure_choice figure_choose(const struct pool *old, const struct pool *new,
                                   enum metric metric);
/* No figure if the run lacks that state. A round trip has no route's system call in it, if it can.
 */
struct interval run_figure(const struct run *run, struct figure_choice choice);
struct readings figure_readings(const struct pool *pool, struct figure_choice choice);
/* Whether the round trip has a route's system call, and there is a plain one to go by instead. */
bool run_has_plain(const struct run *run);
/* The name in results, or NULL if the pool's runs know no states. */
const char *figure_state_name(const struct pool *old, const struct pool *new,
                              enum core_state state);
