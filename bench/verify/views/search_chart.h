/* The chart of what `tune` has searched. */
#pragma once

#include "bench/report/html.h"
#include "bench/verify/records/tuning.h"

void chart_search(FILE *out, const struct result *result);
