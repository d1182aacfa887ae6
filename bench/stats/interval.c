/* Intervals that rest on Student's t. */
#include <math.h>
#include <stdlib.h>

#include "bench/stats/stats.h"
#include "host-vmm/base/error.h"

enum { TRIMMED_ONE_IN = 5 };

struct centre mean_centre(const double *values, size_t count)
{
    double mean = 0, squares = 0, n = (double)count;
    for (size_t i = 0; i < count; i++) {
        double step = values[i] - mean;
        mean += step / (double)(i + 1);
        squares += step * (values[i] - mean);
    }
    return (struct centre){mean, squares / (n - 1) / n, n - 1};
}

/* Yuen's form of the standard error, which allows for the fraction really trimmed. */
struct centre trimmed_centre(const double *values, size_t count)
{
    size_t dropped = count / TRIMMED_ONE_IN;
    double *sorted = duplicate(values, count * sizeof(*values));
    double n = (double)count, kept = (double)(count - 2 * dropped);
    sort_values(sorted, count);
    double value = trimmed_mean(sorted + dropped, count - 2 * dropped, 0);
    for (size_t i = 0; i < dropped; i++) {
        sorted[i] = sorted[dropped];
        sorted[count - 1 - i] = sorted[count - 1 - dropped];
    }
    double winsorised = mean_centre(sorted, count).variance;
    free(sorted);
    return (struct centre){value, winsorised * n * (n - 1) / (kept * (kept - 1)), kept - 1};
}

struct interval centre_interval(struct centre centre)
{
    return student_interval(centre.value, sqrt(centre.variance), centre.freedom);
}

struct interval trimmed_interval(const double *values, size_t count)
{
    return centre_interval(trimmed_centre(values, count));
}

struct interval difference_interval(struct centre a, struct centre b)
{
    double sum = a.variance + b.variance;
    double freedom =
        sum * sum / (a.variance * a.variance / a.freedom + b.variance * b.variance / b.freedom);
    return student_interval(b.value - a.value, sqrt(sum), freedom);
}
