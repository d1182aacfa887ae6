/*
 * The one figure of a row, which every table, comparison, gate and dashboard uses.
 *
 * It is what the mitigation adds to each exit, or for none and for a held run the round trip. It is
 * in core cycles where the clock is known, and of the rounds with the core alone, or else of those
 * with the core shared. It leaves out the route's own system call. Where the kernel has a barrier
 * of its own, it is the figure without that barrier if the row has one.
 */
#pragma once

#include "bench/result/result.h"

/* Gives it to each measured row that has none yet, from the row's other figures. */
void quote_rows(struct result *result);

/* The same figure, and the round trip that goes with it, for any state of the core. */
struct interval quoted_in(const struct result *result, const struct row *row,
                          enum core_state state);
struct interval round_trip_in(const struct result *result, const struct row *row,
                              enum core_state state);

/* That row if it has a quoted figure, or else NULL. */
const struct row *quoted_row(const struct result *result, const char *exit, const char *mitigation);
/* The same for the plain outl. */
const struct row *real_exit_of(const struct result *result);
/* Adds the quoted figures, and the verdicts that follow from them. */
void judge_rows(struct result *result);
/* Adds to each row its quoted figure minus that of the mitigation called baseline. */
int compare_with_baseline(struct result *result, const char *baseline);
/* The verdict is whether the interval holds 0. slowdown is positive where that is worse. */
struct test test_of(struct interval slowdown, double level);
