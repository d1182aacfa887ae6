/* The command table. */
#pragma once

#include "bench/cli/options.h"

struct outcome {
    json_t *record; /* to show and save, if there is one */
    int wrapped;    /* the wait status of a wrapped program, or -1 */
};

struct command {
    const char *name; /* "" for the main job */
    unsigned flag;
    const char *usage, *summary;
    size_t least_operands, most_operands;
    bool repeatable; /* it draws on a seed, so its record says how to run it again */
    int (*run)(struct options *options, struct outcome *outcome, struct error *error);
};

/* The main job comes first, and an entry without a name last. */
extern const struct command commands[];
