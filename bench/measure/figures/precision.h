/*
 * `--precision`: when to stop. Stopping at the first moment that an interval is narrow enough
 * would favour the runs whose spread is low by chance, and those cover the truth less often. So, as
 * in Stein's procedure, each look only plans the number of launches for the next one.
 */
#pragma once

#include "bench/result/result.h"

struct precision_rule {
    double target; /* the half-width, in cycles or in percent of the cost */
    bool is_percent;
    size_t next_look; /* in launches */
    double progress;  /* from 0 to 1 */
};

/* Call it after every launch, while the rows hold launches and as yet no figures. */
bool precision_reached(struct precision_rule *rule, const struct result *result);
/* When the rows have their figures: records the target, and warns if it was missed. */
void precision_report(struct result *result, double target, bool is_percent);
