/* What a comparison's changes come to, in words. */
#pragma once

#include "bench/compare/records/comparison.h"
#include "bench/measure/views/costs.h"
#include "bench/report/html.h"

bool times_a_command(const struct change_row *row);
const char *change_name(const struct change_row *row);
/* The name of the row's new side, or with NULL that of the old one. */
const char *shown_side(const struct comparison *comparison, const struct change_row *row);
const char *verdict_of(const struct change_row *row, const struct change *change);
/* The largest change that is real, or else what can be said without one. */
const char *changes_in_words(const struct comparison *comparison);
/* Counts what the gate made of one more row, and puts the totals into the conclusion. */
void conclude_gate(struct document *document, size_t counts[JUDGED_FAIL + 1],
                   struct gate_record judged);

/* dashboards.c */
void comparison_samples(struct samples *samples, const struct result *result);
void trend_samples(struct samples *samples, const struct result *result);
void comparison_tests(struct test_points *points, const struct result *result);
void trend_tests(struct test_points *points, const struct result *result);

/* trend_chart.c */
void chart_trends(FILE *out, const struct result *result);
/* What a drawing of the row spans. It is never so narrow that a steady row looks rough. */
struct range trend_range(const struct trend_row *row);

/* runs.c */
#define POOLED_FIELDS                                                                              \
    "workload exit mitigation site status results " QUOTED_FIELDS "cycles+- cost+- direct+- "      \
    "induced+- rate+- unit rate_change+- vmm_cost+- " BARRIER_FIELDS "unverified reason note "     \
    "route stands_for boots options reach"

/* Rows of one name that ran different things stand apart, so each says what it ran. */
void add_pooled_line(struct table *table, struct row *row);
