/* Subtracting within a round cancels whatever drifts more slowly than a round lasts. */
#include "bench/stats/rounds.h"

#include <math.h>
#include <stdlib.h>

#include "bench/stats/stats.h"
#include "host-vmm/base/error.h"

void rounds_open(struct rounds *rounds, size_t cells)
{
    *rounds = (struct rounds){
        .cells = cells, .stride = 1, .rows = allocate(ROUNDS_KEPT * cells, sizeof(float))};
}

void rounds_close(struct rounds *rounds)
{
    free(rounds->rows);
    rounds->rows = NULL;
}

/* Folds a new value into the mean of weight earlier ones. A missing value changes nothing. */
static float blend(float mean, size_t weight, float value)
{
    if (!weight || isnan(mean))
        return value;
    return isnan(value) ? mean : mean + (value - mean) / (float)(weight + 1);
}

void rounds_add(struct rounds *rounds, const double *levels)
{
    size_t cells = rounds->cells;
    float *rows = rounds->rows;
    for (size_t c = 0; c < cells; c++)
        rows[rounds->count * cells + c] =
            blend(rows[rounds->count * cells + c], rounds->pending, (float)levels[c]);
    rounds->total++;
    if (++rounds->pending < rounds->stride)
        return;
    rounds->pending = 0;
    if (++rounds->count < ROUNDS_KEPT)
        return;
    rounds->count /= 2;
    rounds->stride *= 2;
    for (size_t r = 0; r < rounds->count; r++)
        for (size_t c = 0; c < cells; c++)
            rows[r * cells + c] = blend(rows[2 * r * cells + c], 1, rows[(2 * r + 1) * cells + c]);
}

double rounds_level(const struct rounds *rounds, size_t cell, size_t control, size_t part,
                    size_t parts)
{
    double values[ROUNDS_KEPT];
    size_t count = 0;
    for (size_t r = rounds->count * part / parts; r < rounds->count * (part + 1) / parts; r++) {
        const float *row = rounds->rows + r * rounds->cells;
        values[count] = (double)row[cell] - (control == NO_CELL ? 0 : row[control]);
        if (!isnan(values[count]))
            count++;
    }
    sort_values(values, count);
    return trimmed_mean(values, count, 0.25);
}
