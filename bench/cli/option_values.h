/* What each option means. */
#pragma once

#include "bench/cli/options.h"

struct option_spec {
    const char *name;
    const char *value; /* its name in the help, or NULL for a flag */
    unsigned commands;
    const char *help;
    /* On failure the message says what the value must be. */
    int (*apply)(struct options *options, char *value, struct error *error);
};

/* Ends with an entry that has no name. */
extern const struct option_spec option_specs[];
