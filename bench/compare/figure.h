/* Chooses the state and the unit in which runs can be set against each other. */
#pragma once

#include "bench/compare/pool.h"

struct figure_choice {
    enum metric metric; /* CYCLES, COST or RATE */
    enum core_state state;
    enum unit unit; /* that of the quoted figures, where they have one in common */
};

/* From 0 to 1, of the pool's runs. */
double share_with_state(const struct pool *pool, enum core_state state);
/*
 * The best state that at least that share of each pool's runs has, or else that the most of them
 * have. The pools may be the same.
 */
struct figure_choice figure_choose(const struct pool *old, const struct pool *new,
                                   enum metric metric, double least_share);
/* No figure if the run lacks that state. */
struct interval run_figure(const struct run *run, struct figure_choice choice);
struct readings figure_readings(const struct pool *pool, struct figure_choice choice);
/* The names in results. The first is NULL if no run has the core alone or shared. */
const char *figure_state_name(const struct pool *old, const struct pool *new,
                              enum core_state state);
const char *figure_unit_name(const struct pool *pool, struct figure_choice choice);
