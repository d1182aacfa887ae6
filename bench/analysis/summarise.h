/* From each row's launches to its figures and verdict. Every way of measuring ends here. */
#pragma once

#include "bench/result/record.h"

enum { ENOUGH_LAUNCHES = 10 };

void summarise(json_t *record);

/* Gives figures to a record that came from a log or another tool. A saved one is left as it is. */
void summarise_loaded(json_t *record);

/* Sets the figure of each name in series, an object of arrays, and the induced cost. */
void summarise_series(json_t *row, json_t *series);

/* Adds to each row its cost minus that of the mitigation called baseline, launch by launch. */
int compare_with_baseline(json_t *record, const char *baseline, struct error *error);

/*
 * Gives a verdict to each object in the array that has a "p", corrected for their number. Each
 * has its sign in "slowdown", which this removes.
 */
void assign_verdicts(const json_t *objects, double level);

/* Saving is what one VERW gains; the answer is how many of them an exit's cost needs. */
struct interval break_even(struct interval cost, struct interval saving);
