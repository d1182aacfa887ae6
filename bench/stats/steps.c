/*
 * Finds where a series changes its level, in the way of Fleming and others, "Hunter: Using Change
 * Point Detection to Hunt for Performance Regressions" (2023). Matteson and James's E-divisive
 * search proposes steps within windows, and a t-test then drops the weakest until all stand.
 *
 * Two things are added. Lone outliers are replaced first (Hampel's filter), and the t-test allows
 * for noise that lasts from one value to the next.
 */
#include <float.h>

#include "bench/stats/stats.h"
#include "lib/method/random.h"

enum { WINDOW = 50, LEAST_RUN = 3, LEAST_BETWEEN_STEPS = 6, SEED = 1 };
/* A proposal stands if fewer than so many of the shuffles do as well, which is 5%. */
enum { SHUFFLES = 99, AS_GOOD = 5 };
#define OUTLIER_DEVIATIONS 3.5
#define STEP_LEVEL 0.0005
#define NEIGHBOUR_WEIGHT 0.8
#define MOST_CORRELATION 0.9

/* The deviation comes from differences between neighbours, which a few steps do not move. */
static void replace_outliers(const double *values, size_t count, double *kept)
{
    double median;

    for (size_t i = 1; i < count; i++)
        kept[i] = values[i] - values[i - 1];
    double limit = OUTLIER_DEVIATIONS * robust_deviation(kept + 1, count - 1, &median) / M_SQRT2;
    for (size_t i = 0; i < count; i++) {
        size_t near = 2 * LEAST_RUN - 1, first = LEAST(i - LEAST(i, near / 2), count - near);
        robust_deviation(values + first, near, &median);
        kept[i] = fabs(values[i] - median) > limit ? median : values[i];
    }
}

/* The largest energy statistic of any split, and where that is. */
static double best_split(const double *values, size_t count, size_t *best)
{
    double to_earlier[WINDOW] = {0}, to_later[WINDOW] = {0};
    double left = 0, right = 0, across = 0, most = 0;

    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++) {
            to_later[i] += fabs(values[i] - values[j]);
            to_earlier[j] += fabs(values[i] - values[j]);
        }
        right += to_later[i];
    }
    for (size_t split = 1; split + LEAST_RUN <= count; split++) {
        double n = (double)split, m = (double)(count - split);
        left += to_earlier[split - 1];
        right -= to_later[split - 1];
        across += to_later[split - 1] - to_earlier[split - 1];
        if (split < LEAST_RUN)
            continue;
        double energy = 2 * (across / (n * m) - left / (n * (n - 1)) - right / (m * (m - 1)));
        if (n * m / (n + m) * energy > most) {
            most = n * m / (n + m) * energy;
            *best = split;
        }
    }
    return most;
}

static void propose(const double *values, size_t count, bool *is_step, uint64_t *random)
{
    double shuffled[WINDOW];
    size_t split = 0, unused, as_good = 0;
    double energy = best_split(values, count, &split);

    memcpy(shuffled, values, count * sizeof(*values));
    for (size_t round = 0; round < SHUFFLES && as_good < AS_GOOD && split; round++) {
        for (size_t i = 1; i < count; i++) {
            size_t other = random_below(random, (uint32_t)i + 1);
            double value = shuffled[i];
            shuffled[i] = shuffled[other];
            shuffled[other] = value;
        }
        if (best_split(shuffled, count, &unused) >= energy)
            as_good++;
    }
    if (!split || as_good == AS_GOOD)
        return;
    is_step[split] = true;
    propose(values, split, is_step, random);
    propose(values + split, count - split, is_step + split, random);
}

/* The p-value of a step at split. */
static double test_step(const double *values, size_t count, size_t split)
{
    if (split < LEAST_RUN || count - split < LEAST_RUN)
        return 1;
    double before = mean_of(values, split), after = mean_of(values + split, count - split);
    double squares = 0, products = 0, previous = 0, n = (double)count;

    for (size_t i = 0; i < count; i++) {
        double residual = values[i] - (i < split ? before : after);
        squares += residual * residual;
        products += residual * previous;
        previous = residual;
    }
    /* Each fitted mean, and the choice of the split, takes about 1/n from the correlation that the
     * residuals show. */
    double correlation = fmin(fmax(products / squares + 3 / n, 0), MOST_CORRELATION);
    double variance = squares / (n - 2) * (1 + correlation) / (1 - correlation);
    double error = sqrt(variance * n / ((double)split * (double)(count - split)));
    if (error > 0)
        return student_p((after - before) / error, n - 2);
    return before == after ? 1 : 0;
}

/*
 * The likeliest place of a step, where a neighbour's likelihood counts nearly as its own does. A
 * clear step is placed exactly, and a faint one where it is least likely to be far off.
 */
static size_t place_step(const double *values, size_t count)
{
    SCOPED_POINTER(double) likelihood = allocate(count + 1, sizeof(*likelihood));
    double mean = mean_of(values, count), n = (double)count;
    double sum = 0, squares = 0, most = 0, best_mass = 0;
    size_t best = LEAST_RUN;

    for (size_t i = 0; i < count; i++)
        squares += pow(values[i] - mean, 2);
    for (size_t split = 1; split + LEAST_RUN <= count; split++) {
        sum += values[split - 1] - mean;
        likelihood[split] = sum * sum * n / ((double)split * (n - (double)split));
        most = fmax(most, split >= LEAST_RUN ? likelihood[split] : 0);
    }
    double variance = fmax(squares - most, DBL_MIN) / (n - 2);
    for (size_t split = 0; split <= count; split++) {
        bool is_allowed = split >= LEAST_RUN && split + LEAST_RUN <= count;
        likelihood[split] = is_allowed ? exp((likelihood[split] - most) / (2 * variance)) : 0;
    }
    for (size_t split = LEAST_RUN; split + LEAST_RUN <= count; split++) {
        double mass =
            likelihood[split] + NEIGHBOUR_WEIGHT * (likelihood[split - 1] + likelihood[split + 1]);
        if (mass > best_mass) {
            best_mass = mass;
            best = split;
        }
    }
    return best;
}

/* bounds holds 0, each step and the count. Moves the step there to its best place, and tests it. */
static double review(const double *values, size_t *bounds, bool is_last)
{
    size_t first = bounds[-1], count = bounds[1] - first;

    if (count >= 2 * (size_t)LEAST_RUN)
        bounds[0] = first + place_step(values + first, count);
    /* A few odd values in a row, which then end, are no level. */
    if (!is_last && bounds[1] - bounds[0] < LEAST_BETWEEN_STEPS)
        return 1;
    return test_step(values + first, count, bounds[0] - first);
}

static void drop_weak_steps(const double *values, struct steps *bounds)
{
    SCOPED_POINTER(double) p = allocate(bounds->count, sizeof(*p));

    for (size_t i = 1; i + 1 < bounds->count; i++)
        p[i] = review(values, &bounds->items[i], i + 2 == bounds->count);
    while (bounds->count > 2) {
        size_t weakest = 1;
        for (size_t i = 2; i + 1 < bounds->count; i++)
            weakest = p[i] > p[weakest] ? i : weakest;
        /* A longer series has more places at which chance can look like a step. */
        if (p[weakest] < STEP_LEVEL * fmin(1, WINDOW / (double)bounds->items[bounds->count - 1]))
            return;
        bounds->count--;
        memmove(bounds->items + weakest, bounds->items + weakest + 1,
                (bounds->count - weakest) * sizeof(size_t));
        memmove(p + weakest, p + weakest + 1, (bounds->count - weakest) * sizeof(*p));
        for (size_t i = MOST(weakest - 1, 1); i <= weakest && i + 1 < bounds->count; i++)
            p[i] = review(values, &bounds->items[i], i + 2 == bounds->count);
    }
}

struct steps find_steps(const double *values, size_t count)
{
    SCOPED_POINTER(double) kept = allocate(count, sizeof(*kept));
    SCOPED_POINTER(bool) is_step = allocate(count, sizeof(*is_step));
    SCOPED(steps) bounds = {0};
    struct steps steps = {0};
    uint64_t random = SEED;

    if (count < 2 * (size_t)LEAST_RUN)
        return steps;
    replace_outliers(values, count, kept);
    for (size_t first = 0; first == 0 || first + WINDOW / 2 < count; first += WINDOW / 2)
        propose(kept + first, LEAST(count - first, WINDOW), is_step + first, &random);
    /* So few values have too few orders for a shuffle to single one out. The t-test decides. */
    if (count < 4 * (size_t)LEAST_RUN)
        is_step[place_step(kept, count)] = true;
    for (size_t i = 0; i <= count; i++)
        if (i == 0 || i == count || is_step[i])
            PUSH(bounds, i);
    drop_weak_steps(kept, &bounds);
    for (size_t i = 1; i + 1 < bounds.count; i++)
        PUSH(steps, bounds.items[i]);
    return steps;
}
