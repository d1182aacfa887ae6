/* What the views of measured costs share. */
#pragma once

#include "bench/measure/figures/quoted.h"
#include "bench/report/view.h"

#define QUOTED_FIELDS "quoted+- quoted.unit quoted.state quoted.basis quoted.ns+- quoted.percent+- "
#define BARRIER_FIELDS                                                                             \
    "on_top_of without_kernel_barrier.at_least+- without_kernel_barrier.estimate+- route_cost+- "
#define COST_FIELDS                                                                                \
    "exit mitigation site status " QUOTED_FIELDS "verdict cycles+- cost+- percent+- cost_ns+- "    \
    "direct+- induced+- cost_core+- control_cycles+- detectable versus+- versus.verdict state "    \
    "states.alone.share states.alone.cost+- states.shared.cost+- "                                 \
    "states.all.cost+- " BARRIER_FIELDS                                                            \
    "counts.iterations counts.user_exits counts.mitigation_runs route unverified note reason"

/* The rows by exit or workload. */
struct groups rows_by_subject(const struct result *result);

/* The row's quoted figure and its marks. A row without a figure gives NULL. */
struct line *add_quoted_line(struct table *table, struct row *row, const char *heading,
                             const char *name);
/* Says below the table that a star stands for an effect that was not shown. */
void explain_star(struct table *table);
/* The table of one exit's costs, the dearest first, and those of their parts and counters. */
struct table *add_cost_tables(struct document *document, const struct group *rows);
/* The whole view of a measurement. */
void build_measurement(struct document *document, const struct result *result);

/* notes.c. A sentence on which of one exit's rows this kernel runs there; or NULL. */
const char *what_the_kernel_runs(const struct result *result, const struct group *rows);
/* Says which barrier the kernel has, and how long an exit takes with it and without it. */
void name_kernels_barrier(struct document *document, const struct result *result);
/* What the intervals rest on and what ran, then each row's remarks. */
void add_cost_notes(struct document *document);

/* conclusions.c. Adds the sentence to quote, if there is none. rows are in the table's order. */
void conclude_with_costs(struct document *document, const struct group *rows);
/* For a document that has no such sentence: which rows are slower than their controls. */
void conclude_with_verdicts(struct document *document);
