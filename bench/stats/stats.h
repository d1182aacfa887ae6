/* Estimators and tests. No I/O, and no knowledge of what the numbers mean. */
#pragma once

#include "lib/base/base.h"

/* A 95% interval, and the two-sided p-value of the hypothesis that the true value is 0. */
struct interval {
    double value, low, high, p;
};

#define NO_FIGURE ((struct interval){NAN, NAN, NAN, NAN})

/* A figure that rests on one number. */
static inline struct interval lone_value(double value)
{
    return (struct interval){value, NAN, NAN, NAN};
}

/* For a sum to which an unknown figure adds nothing. */
static inline double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

/* What "at least" may say of a cost. */
static inline double least_of(struct interval cost)
{
    return fmax(fmin(cost.low, cost.value), 0);
}

/* factor is not negative. */
static inline struct interval interval_scaled(struct interval interval, double factor)
{
    return (struct interval){interval.value * factor, interval.low * factor, interval.high * factor,
                             interval.p};
}

static inline struct interval interval_negated(struct interval interval)
{
    return (struct interval){-interval.value, -interval.high, -interval.low, interval.p};
}

/* The same interval around another value. */
static inline struct interval centred_on(struct interval interval, double value)
{
    double shift = value - interval.value;
    if (isnan(shift))
        return NO_FIGURE;
    return (struct interval){value, interval.low + shift, interval.high + shift, interval.p};
}

/* quantile.c */
void sort_values(double *values, size_t count);

size_t known_values(const struct series *series);
/* The values of a without its gaps; if b is given, those of a minus b. */
struct series without_gaps(const struct series *a, const struct series *b);

/* Of sorted values, interpolated as R's type 7. */
double quantile(const double *sorted, size_t count, double fraction);

double mean_of(const double *values, size_t count); /* NAN if there are none */
/* The standard deviation as the median absolute deviation gives it, which outliers do not move. */
double robust_deviation(const double *values, size_t count, double *median);

/* student.c */
double student_p(double t, double freedom); /* two-sided */
#define INTERVAL_LEVEL 0.05 /* that of a 95% interval; the others here are no larger */
double normal_critical(double level);
/* The p-value that a 95% interval implies, for one that was put together from others. */
double normal_p(struct interval interval);
/* The true difference that a test at that level finds four times in five, given its interval. */
double detectable_difference(struct interval interval, double interval_level, double level);
struct interval student_interval_at(double value, double standard_error, double freedom,
                                    double level);
struct interval student_interval(double value, double standard_error, double freedom);

/* interval.c. An estimate of a sample's centre, with its squared standard error. */
struct centre {
    double value, variance, freedom;
};

/* Each needs 2 values. The second is the 20% trimmed mean, with Tukey and McLaughlin's error. */
struct centre mean_centre(const double *values, size_t count);
struct centre trimmed_centre(const double *values, size_t count);
/* What the interval of so many launches was made from. */
struct centre centre_behind(struct interval interval, size_t count);
struct interval centre_interval(struct centre centre);
struct interval trimmed_interval(const double *values, size_t count);
/* Of two independent figures. */
struct interval interval_sum(struct interval a, struct interval b);
struct interval interval_difference(struct interval a, struct interval b); /* a - b */
/* Of two independent figures. Where b has no bounds it counts as exact; it is not negative. */
struct interval interval_product(struct interval a, struct interval b);
/* For b - a: Welch's interval given means, and Yuen's given trimmed means. */
struct interval difference_interval(struct centre a, struct centre b, double level);

/* For the mean of b - a, from at least 2 pairs. */
struct interval paired_interval(const double *a, const double *b, size_t count, double level);
/*
 * Fieller's interval for mean(b) / mean(a) - 1, from at least 2 pairs. It has no bounds if the mean
 * of a is too uncertain to divide by.
 */
struct interval ratio_interval(const double *a, const double *b, size_t count, double level);

/* ranktest.c. The Hodges-Lehmann shift b - a with the Mann-Whitney p-value. Sorts both. */
struct interval rank_interval(double *a, size_t a_count, double *b, size_t b_count, double level);

/* The smallest p-value that the rank test can give with so many values. */
double rank_smallest_p(size_t a_count, size_t b_count);

/* steps.c. Where a series changes its level: the index of the first value after each step. */
NAMED_LIST(steps, size_t);
struct steps find_steps(const double *values, size_t count);
