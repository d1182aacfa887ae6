/* From each row's launches to its figures and verdict. Every way of measuring ends here. */
#pragma once

#include "bench/result/record.h"

enum { ENOUGH_LAUNCHES = 10 };

void summarise(json_t *record);

/* Adds to each row its cost minus that of the mitigation called baseline, launch by launch. */
int compare_with_baseline(json_t *record, const char *baseline, struct error *error);

/*
 * Gives a verdict to each object in the array that has a "p", corrected for their number. Each
 * has its sign in "slowdown", which this removes.
 */
void assign_verdicts(const json_t *objects, double level);

/* Saving is what one VERW gains; the answer is how many of them an exit's cost needs. */
struct interval break_even(struct interval cost, struct interval saving);
