/* Student's t distribution, through the incomplete beta function (DLMF 8.17.22). */
#include <math.h>

#include "bench/stats/stats.h"

/* Converges quickly for x below (a + 1) / (a + b + 2). Evaluated from its tail, 400 terms deep. */
static double beta_fraction(double x, double a, double b)
{
    double tail = 1;
    for (int m = 200; m >= 0; m--) {
        tail = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / tail;
        if (m > 0)
            tail = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / tail;
    }
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / (a * tail);
}

double student_p(double t, double freedom)
{
    double x = freedom / (freedom + t * t), a = freedom / 2, b = 0.5;
    if (x <= 0 || x >= 1)
        return x >= 1;
    return x < (a + 1) / (a + b + 2) ? beta_fraction(x, a, b) : 1 - beta_fraction(1 - x, b, a);
}

/* Newton's method from the normal quantile: the tail is convex, so each step falls short. */
static double critical_value(double freedom)
{
    double scale = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(freedom * M_PI);
    double t = 1.959963, step = 1;
    for (int i = 0; i < 50 && step > 1e-10; i++) {
        step = (student_p(t, freedom) - 0.05) /
               (2 * scale * pow(1 + t * t / freedom, -(freedom + 1) / 2));
        t += step;
    }
    return t;
}

struct interval student_interval(double value, double standard_error, double freedom)
{
    if (!(standard_error > 0))
        return (struct interval){value, value, value, value == 0};
    double reach = critical_value(freedom) * standard_error;
    return (struct interval){value, value - reach, value + reach,
                             student_p(value / standard_error, freedom)};
}

double detectable_difference(struct interval interval, double level)
{
    const double z_95 = 1.96, z_power = 0.84;
    double z = z_95;
    while (erfc(z / M_SQRT2) > level)
        z += 0.01;
    return (interval.high - interval.low) / 2 * (z + z_power) / z_95;
}
