/* Allows for the levels of speed at which a machine stays for seconds. */
#include "bench/measure/figures/figures.h"

/*
 * What launches cannot show, as a share of the figure at 95%. A known cost reads true to 0.1%, in
 * this run and in the next. A run that is too short also stays at one of the machine's levels: on a
 * Zen 5 those of the plain exit lie 2% apart, and those of IBPB 10%, and each lasts for seconds.
 */
#define CLOCK_ERROR (0.001 * 1.96 * M_SQRT2)
#define EXIT_LEVELS 0.02
#define BARRIER_LEVELS (BARRIER_LEVELS_PERCENT / 100.0)

enum { STRETCHES = 12, LEAST_IN_A_STRETCH = 3, CHANCE_DEVIATIONS = 3 };

/* From the first launch that has a value to the last, as a share of all. */
static double span_of(const struct series *launches)
{
    size_t first = 0, end = launches->count;

    while (first < end && isnan(launches->items[first]))
        first++;
    while (first < end && isnan(launches->items[end - 1]))
        end--;
    return (double)(end - first) / (double)launches->count;
}

bool is_too_short(const struct row *row, enum core_state state, double seconds)
{
    return seconds * span_of(&row->states[state].launches[CYCLES]) < SECONDS_TO_SEE_LEVELS;
}

bool is_barrier(const struct row *row)
{
    return row->effect_check.effect != EFFECT_UNCHECKED;
}

/* The deviation of one launch, from its neighbour, so that a change of level does not add to it. */
static double launch_deviation(const struct series *launches)
{
    SCOPED(series) steps = {0};
    double median;

    for (size_t i = 1; i < launches->count; i++)
        PUSH(steps, launches->items[i] - launches->items[i - 1]);
    return robust_deviation(steps.items, steps.count, &median) / M_SQRT2;
}

/* The distance from value to the run's furthest level, less what chance explains. */
static double furthest_level(const struct series *with_gaps, double value)
{
    SCOPED(series) launches = without_gaps(with_gaps, NULL);
    size_t size = launches.count / STRETCHES;
    double furthest = 0;

    if (size < LEAST_IN_A_STRETCH)
        return 0;
    for (size_t first = 0; first + size <= launches.count; first += size)
        furthest = fmax(furthest, fabs(trimmed_centre(launches.items + first, size).value - value));
    return furthest - CHANCE_DEVIATIONS * launch_deviation(&launches) / sqrt((double)size);
}

struct interval allow_for_levels(struct interval figure, const struct series *launches,
                                 struct level_risk risk)
{
    double unseen = CLOCK_ERROR;

    if (risk.is_short && risk.has_barrier)
        unseen = BARRIER_LEVELS;
    else if (risk.is_short && risk.is_round_trip)
        unseen = EXIT_LEVELS;
    double error = unseen * fabs(figure.value);
    figure = interval_sum(figure, (struct interval){0, -error, error, NAN});

    /* One run cannot show how often each level comes, so the next run may stay at any of them. */
    double reach = risk.has_barrier ? furthest_level(launches, figure.value) : 0;
    figure.low = fmin(figure.low, figure.value - reach);
    figure.high = fmax(figure.high, figure.value + reach);
    return figure;
}
