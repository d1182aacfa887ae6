/* What the mitigations that kernels really run cost their hosts. */
#pragma once

#include "bench/price/estimate.h"
#include "bench/result/explanation.h"

/* steps.c. Adds a row for each step of the watched host's kernel. */
void price_steps(struct explanation *explanation, const struct costs *costs,
                 const struct result *watch);

/* explain.c. Explains the watched hosts by the fleet's costs. The caller frees the result. */
struct result *explain(const struct result *fleet, struct results *watches);
