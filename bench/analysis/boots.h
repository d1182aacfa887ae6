/* The values of one figure across results, each with the boot that it came from. */
#pragma once

#include "bench/result/result.h"

struct readings {
    struct series values;
    struct texts boots; /* NULL where the result does not say, which counts as a boot of its own */
};

/* Adds each run that the row has of the metric, times scale: several for an import, else one. */
void readings_add(struct readings *readings, const struct result *result, const struct row *row,
                  enum metric metric, double scale);
void readings_add_value(struct readings *readings, const struct result *result, double value);
/* The mean of each boot's values. The caller frees them. */
struct series readings_by_boot(const struct readings *readings);
void readings_free(struct readings *readings);

/* Notes the run, and says whether it is new. If not, warns in into that it counts once. */
bool run_is_new(struct index *seen, const struct result *result, struct result *into);
