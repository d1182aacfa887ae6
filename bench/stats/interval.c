/* Intervals that rest on Student's t. */
#include <math.h>

#include "bench/stats/stats.h"

/* Of the values clamped to [lowest, highest]. */
static double clamped_variance(const double *values, size_t count, double lowest, double highest)
{
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double value = fmin(fmax(values[i], lowest), highest), step = value - mean;
        mean += step / (double)(i + 1);
        squares += step * (value - mean);
    }
    return squares / (double)(count - 1);
}

/* An estimate of a sample's centre, with its squared standard error. */
struct centre {
    double value, variance, freedom;
};

/* Yuen's form of the standard error, which allows for the fraction really trimmed. */
static struct centre trimmed_centre(double *values, size_t count, size_t dropped)
{
    double kept = (double)(count - 2 * dropped);
    sort_values(values, count);
    double winsorised =
        clamped_variance(values, count, values[dropped], values[count - 1 - dropped]);
    return (struct centre){trimmed_mean(values + dropped, count - 2 * dropped, 0),
                           winsorised * (double)(count - 1) / (kept * (kept - 1)), kept - 1};
}

struct interval trimmed_interval(double *values, size_t count)
{
    struct centre centre = trimmed_centre(values, count, count / 5);
    return student_interval(centre.value, sqrt(centre.variance), centre.freedom);
}

struct interval welch_interval(double *a, size_t a_count, double *b, size_t b_count, bool trimmed)
{
    struct centre x = trimmed_centre(a, a_count, trimmed ? a_count / 5 : 0),
                  y = trimmed_centre(b, b_count, trimmed ? b_count / 5 : 0);
    double sum = x.variance + y.variance;
    return student_interval(
        y.value - x.value, sqrt(sum),
        sum * sum / (x.variance * x.variance / x.freedom + y.variance * y.variance / y.freedom));
}
