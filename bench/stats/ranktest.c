/* Mann and Whitney's test, and the shift and interval that go with it. */
#include "bench/stats/stats.h"

enum { EXACT_UP_TO = 20 };

struct samples {
    const double *a, *b;
    size_t a_count, b_count;
};

/* How many differences b - a are at most shift, and the largest of them. */
static double pairs_up_to(const struct samples *s, double shift, double *largest)
{
    double pairs = 0;
    *largest = -INFINITY;
    for (size_t j = 0, i = 0; j < s->b_count; j++) {
        while (i < s->a_count && s->b[j] - s->a[i] > shift)
            i++;
        pairs += (double)(s->a_count - i);
        if (i < s->a_count)
            *largest = fmax(*largest, s->b[j] - s->a[i]);
    }
    return pairs;
}

/* The rank-th smallest difference, from 1, by bisection: there can be too many to list. */
static double nth_difference(const struct samples *s, double rank)
{
    double low = s->b[0] - s->a[s->a_count - 1], high = s->b[s->b_count - 1] - s->a[0], largest;
    if (pairs_up_to(s, low, &largest) >= rank)
        return low;
    for (int step = 0; step < 200; step++) {
        double middle = low + (high - low) / 2;
        if (!(middle > low && middle < high))
            break;
        if (pairs_up_to(s, middle, &largest) >= rank)
            high = largest;
        else
            low = middle;
    }
    return high;
}

/* U counts the pairs with b above a, and ties as halves. ties is the sum of t^3 - t over groups. */
static double statistic(const struct samples *s, double *ties)
{
    double u = 0;
    *ties = 0;
    for (size_t i = 0, j = 0; i < s->a_count || j < s->b_count;) {
        double value = j == s->b_count || (i < s->a_count && s->a[i] < s->b[j]) ? s->a[i] : s->b[j];
        size_t below = i, from = j;
        while (i < s->a_count && s->a[i] == value)
            i++;
        while (j < s->b_count && s->b[j] == value)
            j++;
        double group = (double)(i - below + j - from);
        u += (double)(j - from) * (double)(below + i) / 2;
        *ties += group * group * group - group;
    }
    return u;
}

/* P(U <= u) for each u: the coefficients of a Gaussian binomial, built up one factor at a time. */
static void exact_distribution(size_t n, size_t m, double *cumulative)
{
    cumulative[0] = 1;
    for (size_t k = 1; k <= n; k++) {
        for (size_t u = n * m; u >= m + k; u--)
            cumulative[u] -= cumulative[u - m - k];
        for (size_t u = k; u <= n * m; u++)
            cumulative[u] += cumulative[u - k];
    }
    for (size_t u = 1; u <= n * m; u++)
        cumulative[u] += cumulative[u - 1];
    for (size_t u = 0; u <= n * m; u++)
        cumulative[u] /= cumulative[n * m];
}

struct interval rank_interval(double *a, size_t a_count, double *b, size_t b_count, double level)
{
    const struct samples s = {a, b, a_count, b_count};
    double pairs = (double)a_count * (double)b_count, total = (double)(a_count + b_count), ties,
           outside = 0, p;
    sort_values(a, a_count);
    sort_values(b, b_count);
    double u = statistic(&s, &ties), smaller = fmin(u, pairs - u);
    if (ties == 0 && a_count <= EXACT_UP_TO && b_count <= EXACT_UP_TO) {
        double cumulative[EXACT_UP_TO * EXACT_UP_TO + 1] = {0};
        exact_distribution(a_count, b_count, cumulative);
        p = 2 * cumulative[(size_t)smaller];
        while (cumulative[(size_t)outside] <= level / 2)
            outside++;
    } else {
        double spread = sqrt(fmax(pairs / 12 * (total + 1 - ties / (total * (total - 1))), 0));
        p = spread > 0 ? erfc((pairs / 2 - smaller - 0.5) / spread / M_SQRT2) : 1;
        outside = floor(pairs / 2 + 0.5 - normal_critical(level) * spread);
    }
    outside = fmax(outside, 1);
    double shift =
        (nth_difference(&s, floor((pairs + 1) / 2)) + nth_difference(&s, floor(pairs / 2) + 1)) / 2;
    return (struct interval){shift, nth_difference(&s, outside),
                             nth_difference(&s, pairs + 1 - outside), fmin(p, 1)};
}

double rank_smallest_p(size_t a_count, size_t b_count)
{
    return 2 * exp(lgamma((double)a_count + 1) + lgamma((double)b_count + 1) -
                   lgamma((double)(a_count + b_count) + 1));
}
