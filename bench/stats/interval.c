/* Intervals that rest on Student's t. */
#include "bench/stats/stats.h"
#include "lib/method/estimate.h"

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
    SCOPED_POINTER(double) sorted = duplicate(values, count * sizeof(*values));
    double n = (double)count, kept = (double)(count - 2 * dropped);
    sort_values(sorted, count);
    double value = mean_of(sorted + dropped, count - 2 * dropped);
    for (size_t i = 0; i < dropped; i++) {
        sorted[i] = sorted[dropped];
        sorted[count - 1 - i] = sorted[count - 1 - dropped];
    }
    double winsorised = mean_centre(sorted, count).variance;
    return (struct centre){value, winsorised * n * (n - 1) / (kept * (kept - 1)), kept - 1};
}

struct centre centre_behind(struct interval interval, size_t count)
{
    double freedom = estimate_freedom((uint32_t)count);
    double error = (interval.high - interval.value) / student_interval(0, 1, freedom).high;
    return (struct centre){interval.value, error * error, freedom};
}

struct interval centre_interval(struct centre centre)
{
    return student_interval(centre.value, sqrt(centre.variance), centre.freedom);
}

struct interval trimmed_interval(const double *values, size_t count)
{
    return centre_interval(trimmed_centre(values, count));
}

struct interval difference_interval(struct centre a, struct centre b, double level)
{
    double sum = a.variance + b.variance;
    double freedom =
        sum * sum / (a.variance * a.variance / a.freedom + b.variance * b.variance / b.freedom);
    return student_interval_at(b.value - a.value, sqrt(sum), freedom, level);
}

static struct centre gap_centre(const double *a, const double *b, size_t count)
{
    SCOPED_POINTER(double) differences = allocate(count, sizeof(double));

    for (size_t i = 0; i < count; i++)
        differences[i] = b[i] - a[i];
    return mean_centre(differences, count);
}

struct interval paired_interval(const double *a, const double *b, size_t count, double level)
{
    struct centre gap = gap_centre(a, b, count);

    return student_interval_at(gap.value, sqrt(gap.variance), gap.freedom, level);
}

struct interval ratio_interval(const double *a, const double *b, size_t count, double level)
{
    struct centre base = mean_centre(a, count), other = mean_centre(b, count);
    struct centre gap = gap_centre(a, b, count);
    double covariance = (other.variance - base.variance - gap.variance) / 2; /* of base and gap */
    double t = student_interval_at(0, 1, gap.freedom, level).high;

    /* The bounds are the x at which gap - x * base lies t standard errors from 0. */
    double quadratic = base.value * base.value - t * t * base.variance;
    double linear = base.value * gap.value - t * t * covariance;
    double constant = gap.value * gap.value - t * t * gap.variance;
    double root = sqrt(fmax(linear * linear - quadratic * constant, 0));
    if (!(quadratic > 0))
        return lone_value(gap.value / base.value);
    return (struct interval){gap.value / base.value, fmax((linear - root) / quadratic, -1),
                             (linear + root) / quadratic, centre_interval(gap).p};
}

struct interval interval_sum(struct interval a, struct interval b)
{
    double value = a.value + b.value;

    return (struct interval){value, value - hypot(a.value - a.low, b.value - b.low),
                             value + hypot(a.high - a.value, b.high - b.value), NAN};
}

struct interval interval_product(struct interval a, struct interval b)
{
    double value = a.value * b.value;
    double below = a.value * fmax(b.value - b.low, 0), above = a.value * fmax(b.high - b.value, 0);

    return (struct interval){value, value - hypot((a.value - a.low) * b.value, below),
                             value + hypot((a.high - a.value) * b.value, above), a.p};
}

struct interval interval_difference(struct interval a, struct interval b)
{
    return interval_sum(a, interval_negated(b));
}
