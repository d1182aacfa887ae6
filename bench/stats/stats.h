/* Estimators and tests. No I/O, and no knowledge of what the numbers mean. */
#pragma once

#include "guest/shared/base.h"

/* A 95% interval, and the two-sided p-value of the hypothesis that the true value is 0. */
struct interval {
    double value, low, high, p;
};

/* factor is not negative. */
static inline struct interval interval_scaled(struct interval interval, double factor)
{
    return (struct interval){interval.value * factor, interval.low * factor, interval.high * factor,
                             interval.p};
}

/* quantile.c */
void sort_values(double *values, size_t count);

/* Of sorted values, interpolated as R's type 7. */
double quantile(const double *sorted, size_t count, double fraction);

/* The mean of sorted values without floor(count * cut) at each end. NAN if there are none. */
double trimmed_mean(const double *sorted, size_t count, double cut);

/* student.c */
double student_p(double t, double freedom); /* two-sided */
struct interval student_interval(double value, double standard_error, double freedom);

/* interval.c. The 20% trimmed mean with Tukey and McLaughlin's interval. Sorts; needs 2 values. */
struct interval trimmed_interval(double *values, size_t count);

/* Welch's interval for mean(b) - mean(a), or Yuen's for 20% trimmed means. Sorts; needs 2 a side.
 */
struct interval welch_interval(double *a, size_t a_count, double *b, size_t b_count, bool trimmed);

/* ranktest.c. The Hodges-Lehmann shift b - a with the Mann-Whitney p-value. Sorts both. */
struct interval rank_interval(double *a, size_t a_count, double *b, size_t b_count);

/* The smallest p-value that the rank test can give with so many values. */
double rank_smallest_p(size_t a_count, size_t b_count);

/* holm.c. Adjusts p-values in place for their number. */
void holm_adjust(double *p, size_t count);
