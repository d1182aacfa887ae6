/*
 * A made-up machine, which the linker puts in place of the real one to make vmm-world. Everything
 * from the samples to the printed sentence is the shipped code. Time here is simulated too, so a
 * run of 15 s takes a fraction of one, and its result is the same on every machine.
 *
 * $WORLD, and then $SIDE, hold settings as NAME=VALUE with spaces between. Each file lists its own.
 * If $WORLD_STATE names a file, all runs that are given it share one clock and one random stream.
 */
#pragma once

#include "lib/method/base.h"

struct world {
    double seconds;
    uint64_t random;
    double level_ends, spell_ends; /* the times of the next changes */
    bool is_high, is_busy, has_had_barrier;
    int cpu;              /* that was last pinned to */
    uint64_t commands[4]; /* runs so far, by the setting "counter" */
};

/* Shared with every child. */
struct world *world(void);
/* The text after NAME=, up to the end of the variable; or NULL. */
const char *setting_text(const char *name);
double setting(const char *name, double otherwise);
double uniform(void);
double normal(void);
/* Whether the clock is within one of the ranges FROM-TO,FROM-TO... of that setting. */
bool is_during(const char *name);

/* Defines what the linker puts in place of that function. scripts/checks.mk finds these by name. */
#define WRAPPED(type, name, ...)                                                                   \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)
