/* The figures of a result as named samples and as tests, for the formats that dashboards read. */
#pragma once

#include "bench/report/document.h"

struct sample {
    const char *metric, *unit, *help;
    struct properties labels; /* what tells it from the others of its metric */
    struct interval figure;
    bool rises_are_bad; /* and it lies clear of 0, so that a tracker may take its ratio */
};

NAMED_LIST(samples, struct sample);

/* samples.c. A label without a value is left out. */
void add_label(struct properties *labels, const char *name, const char *value);
struct properties labels_of(const struct row_key *key);
/* What must be known of a figure changes its series, so that no history steps without a word. */
void label_marks(struct properties *labels, bool unverified, enum basis basis, bool on_top);
/* A sample is given by its first three fields and its figure. state may be NULL. */
void add_sample(struct samples *samples, const struct properties *labels, const char *state,
                struct sample sample);
/* group names the like hosts that the row sums up, or is NULL. */
void add_row_samples(struct samples *samples, const struct result *result, const struct row *row,
                     const char *group);
/* None for a kind of result that has no figures to follow. */
struct samples samples_of(const struct result *result);
/* The values of its labels, and the CPU and back end, since trackers match rows by name. */
const char *sample_name(const struct result *result, const struct sample *sample);

/* tap.c */
struct test_point {
    const char *name;
    enum outcome outcome;
    const char *comment;
};

NAMED_LIST(test_points, struct test_point);

void add_test(struct test_points *points, const char *name, enum outcome outcome,
              const char *comment);
/* The same marks as label_marks() gives, to follow a figure. */
const char *marks_of(bool unverified, enum basis basis, bool on_top);
