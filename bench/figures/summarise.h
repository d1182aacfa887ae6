/* From each row's launches to its figures and verdict. Every way of measuring ends here. */
#pragma once

#include "bench/result/result.h"

enum { ENOUGH_LAUNCHES = 10 };

/* trimmed_centre() for values in no order, and serial_centre() for launches. */
typedef struct centre centre_of(const double *values, size_t count);

/* keep_unverified gives a figure even to a guest configuration that showed no effect. */
void summarise(struct result *result, bool keep_unverified);
/* Gives figures to a result that came from a log or another tool. A saved one is left as it is. */
void summarise_loaded(struct result *result);
/* Sets the figure of each metric that has a series, and the induced cost. */
void summarise_series(struct row *row, const struct series *set, centre_of *centre);
/* Records both, and warns if the plain round trip is clearly slower after the barriers. */
void judge_carry_over(struct result *result, const struct row *before, const struct row *after);
/* Adds to each row its cost minus that of the mitigation called baseline, launch by launch. */
int compare_with_baseline(struct result *result, const char *baseline, struct error *error);
/* Saving is what one VERW gains; the answer is how many of them an exit's cost needs. */
struct interval break_even(struct interval cost, struct interval saving);

/* evidence.c */
size_t known_values(const struct series *series);
/* The values of a without its gaps; if b is given, those of a minus b. The caller frees them. */
struct series without_gaps(const struct series *a, const struct series *b);
struct interval across_values(const struct series *a, const struct series *b, centre_of *centre);
/* The trimmed mean of a, or of a minus b, in the launches that have a value. */
struct interval across_launches(const struct series *a, const struct series *b);
/* The same for costs that we timed, which are never known exactly. */
centre_of cost_centre;
struct interval costs_across_launches(const struct series *a, const struct series *b);

/* Tests that are judged together, because among many, some differ by chance. Start it zeroed. */
struct family {
    LIST(struct test *) tests;
    LIST(struct interval) slowdowns;
};

/* slowdown is the tested difference, positive where that is worse. */
void family_add(struct family *family, struct test *test, struct interval slowdown);
/* Sets each verdict and corrected p-value, and empties the family. */
void family_judge(struct family *family, double level);
