/* The options that several commands take. Their offsets are into struct call. */
#pragma once

#include "bench/cli/command.h"

/* Ends with an entry that has no name. */
extern const struct option_spec shared_options[];
/* The names of those that every command takes. They play no part in repeating a run. */
#define OUTPUT_OPTIONS "format verbose save help help-names version"
