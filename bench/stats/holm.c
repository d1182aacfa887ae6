/* Holm's correction: among many rows, some differ by chance. */
#include <math.h>
#include <stdlib.h>

#include "bench/stats/stats.h"
#include "lib/base/error.h"

static int by_value(const void *a, const void *b)
{
    double x = **(double *const *)a, y = **(double *const *)b;
    return (x > y) - (x < y);
}

void holm_adjust(double *p, size_t count)
{
    double **ranked = allocate(count, sizeof(double *)), highest = 0;
    for (size_t i = 0; i < count; i++)
        ranked[i] = &p[i];
    qsort(ranked, count, sizeof(double *), by_value);
    for (size_t i = 0; i < count; i++)
        *ranked[i] = highest = fmax(highest, fmin(1, *ranked[i] * (double)(count - i)));
    free(ranked);
}
