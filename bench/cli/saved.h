/* The commands that work on files, and so need no KVM. */
#pragma once

#include "bench/cli/commands.h"

int run_report(struct options *options, struct outcome *outcome, struct error *error);
int run_compare(struct options *options, struct outcome *outcome, struct error *error);
int run_estimate(struct options *options, struct outcome *outcome, struct error *error);
