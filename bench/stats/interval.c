/* Intervals that rest on Student's t. */
#include <math.h>

#include "bench/stats/stats.h"

struct moments {
    double mean, variance;
};

/* Of the values clamped to [lowest, highest]. */
static struct moments moments(const double *values, size_t count, double lowest, double highest)
{
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double value = fmin(fmax(values[i], lowest), highest), step = value - mean;
        mean += step / (double)(i + 1);
        squares += step * (value - mean);
    }
    return (struct moments){mean, squares / (double)(count - 1)};
}

struct interval trimmed_interval(double *values, size_t count)
{
    size_t dropped = count / 5, kept = count - 2 * dropped;
    sort_values(values, count);
    double winsorised =
        moments(values, count, values[dropped], values[count - 1 - dropped]).variance;
    /* Yuen's form of the standard error, which allows for the fraction really trimmed. */
    double error = sqrt(winsorised * (double)(count - 1) / ((double)kept * (double)(kept - 1)));
    return student_interval(trimmed_mean(values + dropped, kept, 0), error, (double)(kept - 1));
}

struct interval welch_interval(const double *a, size_t a_count, const double *b, size_t b_count)
{
    struct moments x = moments(a, a_count, -INFINITY, INFINITY),
                   y = moments(b, b_count, -INFINITY, INFINITY);
    double u = x.variance / (double)a_count, v = y.variance / (double)b_count;
    double freedom =
        (u + v) * (u + v) / (u * u / (double)(a_count - 1) + v * v / (double)(b_count - 1));
    return student_interval(y.mean - x.mean, sqrt(u + v), freedom);
}
