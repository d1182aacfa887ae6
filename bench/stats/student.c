/* Student's t distribution, through the incomplete beta function (DLMF 8.17.22). */
#include "bench/stats/stats.h"

/* For x below (a + 1) / (a + b + 2), it needs about sqrt(a + b) steps. Summed from its tail. */
static double beta_fraction(double x, double a, double b)
{
    double tail = 1;
    for (int m = (int)fmin(30 + 4 * sqrt(a + b), 200); m >= 0; m--) {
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
        return x >= 1 ? 1 : 0;
    return x < (a + 1) / (a + b + 2) ? beta_fraction(x, a, b) : 1 - beta_fraction(1 - x, b, a);
}

/* Newton's method from the normal quantile: the tail is convex, so each step falls short. */
static double critical_value(double freedom, double level)
{
    double scale = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(freedom * M_PI);
    double t = 1.959963, step = 1;
    for (int i = 0; i < 50 && step > 1e-10; i++) {
        step = (student_p(t, freedom) - level) /
               (2 * scale * pow(1 + t * t / freedom, -(freedom + 1) / 2));
        t += step;
    }
    return t;
}

struct interval student_interval_at(double value, double standard_error, double freedom,
                                    double level)
{
    if (!(standard_error > 0))
        return (struct interval){value, value, value, value == 0 ? 1 : 0};
    double reach = critical_value(freedom, level) * standard_error;
    return (struct interval){value, value - reach, value + reach,
                             student_p(value / standard_error, freedom)};
}

struct interval student_interval(double value, double standard_error, double freedom)
{
    return student_interval_at(value, standard_error, freedom, INTERVAL_LEVEL);
}

double normal_critical(double level)
{
    double low = 0, high = 40;

    while (high - low > 1e-12) {
        double middle = (low + high) / 2;
        if (erfc(middle / M_SQRT2) > level)
            low = middle;
        else
            high = middle;
    }
    return low;
}

double normal_p(struct interval interval)
{
    double towards_zero =
        interval.value > 0 ? interval.value - interval.low : interval.high - interval.value;

    return fmin(
        erfc(fabs(interval.value) / towards_zero * normal_critical(INTERVAL_LEVEL) / M_SQRT2), 1);
}

double detectable_difference(struct interval interval, double interval_level, double level)
{
    const double four_in_five = 0.84;
    double reach = fmax(interval.high - interval.value, interval.value - interval.low);

    return reach * (normal_critical(level) + four_in_five) / normal_critical(interval_level);
}
