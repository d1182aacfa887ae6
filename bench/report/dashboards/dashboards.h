/* The figures of a result as named samples, for the formats that dashboards read. */
#pragma once

#include "bench/report/document.h"

struct sample {
    const char *metric, *unit, *help;
    struct properties labels; /* what tells it from the others of its metric */
    struct interval figure;
    bool rises_are_bad; /* and it lies clear of 0, so that a tracker may take its ratio */
};

NAMED_LIST(samples, struct sample);

/* None for a kind of result that has no figures to follow. */
struct samples samples_of(const struct result *result);
void samples_free(struct samples *samples);
#define SCOPED_SAMPLES __attribute__((cleanup(samples_free)))
/* The values of its labels, and the CPU and back end, since trackers match rows by name. */
const char *sample_name(const struct result *result, const struct sample *sample);
