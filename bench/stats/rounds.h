/* Each round's level for each cell, in memory that does not grow however long a launch runs. */
#pragma once

#include "guest/shared/base.h"

enum { ROUNDS_KEPT = 2048, NO_CELL = 1 << 30 };

/* When it fills, neighbouring rounds are averaged and each row stands for twice as many. */
struct rounds {
    size_t cells, count;
    size_t stride, pending; /* rounds to a row, and how many the open row holds */
    uint64_t total;
    float *rows;
};

void rounds_open(struct rounds *rounds, size_t cells);
void rounds_close(struct rounds *rounds);

/* levels has one value for each cell, NAN where a block gave none. */
void rounds_add(struct rounds *rounds, const double *levels);

/*
 * The interquartile mean of cell minus control within each round, or of cell alone if control is
 * NO_CELL, over the part-th of parts consecutive stretches. NAN if no round has both.
 */
double rounds_level(const struct rounds *rounds, size_t cell, size_t control, size_t part,
                    size_t parts);
