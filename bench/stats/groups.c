/* Whether values fall into two groups with clear space between them. */
#include <math.h>

#include "bench/stats/stats.h"

enum { LEAST_VALUES = 12, LEAST_IN_A_GROUP = 4 };
#define LEAST_SHARE 0.2
/* The distance between the groups' medians, in interquartile ranges. One bell gives about 1.6. */
#define LEAST_SEPARATION 3.0
/* Few values can part by chance, so they must part further: by this over their number. */
#define CHANCE_SEPARATION 120.0
/* Of all values, in the middle third of that distance. */
#define MOST_BETWEEN 0.12

static double spread_of(const double *sorted, size_t count)
{
    return quantile(sorted, count, 0.75) - quantile(sorted, count, 0.25);
}

/* The cut that leaves the least variance within the groups. */
static size_t best_cut(const double *sorted, size_t count)
{
    size_t least = MOST((size_t)(LEAST_SHARE * (double)count), LEAST_IN_A_GROUP), best = least;
    double highest = 0;
    for (size_t lower = least; lower + least <= count; lower++) {
        double distance =
            trimmed_mean(sorted + lower, count - lower, 0) - trimmed_mean(sorted, lower, 0);
        double between = distance * distance * (double)(lower * (count - lower));
        if (between > highest) {
            highest = between;
            best = lower;
        }
    }
    return best;
}

size_t two_groups(double *values, size_t count)
{
    if (count < LEAST_VALUES)
        return 0;
    sort_values(values, count);
    size_t lower = best_cut(values, count), between = 0;
    double low = quantile(values, lower, 0.5), high = quantile(values + lower, count - lower, 0.5);
    double spread = fmax(spread_of(values, lower), spread_of(values + lower, count - lower));
    double wanted = fmax(LEAST_SEPARATION, CHANCE_SEPARATION / (double)count);
    for (size_t i = 0; i < count; i++)
        if (fabs(values[i] - (low + high) / 2) < (high - low) / 6)
            between++;
    bool apart = spread > 0 && high - low > wanted * spread;
    return apart && (double)between <= MOST_BETWEEN * (double)count ? lower : 0;
}
