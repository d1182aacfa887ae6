/* Trimmed means, and their error across batches. */
#include "lib/method/estimate.h"

/* Shell's sort: there is no qsort() in the boot image. */
int64_t trimmed_average(int64_t *values, uint32_t count, uint32_t dropped)
{
    int64_t sum = 0;

    for (uint32_t gap = count / 3 + 1; gap; gap = gap == 1 ? 0 : gap / 3 + 1) {
        for (uint32_t i = gap; i < count; i++) {
            int64_t value = values[i];
            uint32_t j = i;
            for (; j >= gap && values[j - gap] > value; j -= gap)
                values[j] = values[j - gap];
            values[j] = value;
        }
    }
    for (uint32_t i = dropped; i < count - dropped; i++)
        sum += values[i];
    return sum / (int64_t)MOST(count - 2 * dropped, 1);
}

static int64_t clamped_mean(const int64_t *values, uint32_t count, int64_t lowest, int64_t highest)
{
    int64_t sum = 0;

    for (uint32_t i = 0; i < count; i++)
        sum += LEAST(MOST(values[i], lowest), highest);
    return sum / MOST(count, 1);
}

/* Batching and trimming each add to the variance's own error: 1/f = 1/b + 1/k - 1/n. */
uint32_t estimate_freedom(uint32_t count)
{
    uint64_t n = count - 1, k = n - count / TRIMMED_ONE_IN * 2, b = LEAST(n, BATCHES - 1);
    uint64_t divisor = k * n + b * n - b * k;

    return (uint32_t)((b * k * n + divisor / 2) / divisor);
}

/* The squared standard error of the clamped mean, from the spread of so many batches. */
static uint64_t error_across(const int64_t *values, uint32_t count, uint32_t batches,
                             int64_t lowest, int64_t highest)
{
    int64_t mean = clamped_mean(values, count, lowest, highest);
    uint64_t squares = 0;

    for (uint32_t b = 0; b < batches; b++) {
        uint32_t first = (uint32_t)((uint64_t)count * b / batches);
        uint32_t size = (uint32_t)((uint64_t)count * (b + 1) / batches) - first;
        int64_t gap = clamped_mean(values + first, size, lowest, highest) - mean;
        gap = LEAST(MOST(gap, -LARGEST_GAP), LARGEST_GAP);
        squares += (uint64_t)(gap * gap) * size / count;
    }
    return squares / MOST(batches - 1, 1);
}

struct integer_estimate integer_estimate(const int64_t *values, uint32_t count, int64_t *work)
{
    uint32_t cut = count / TRIMMED_ONE_IN, kept = count - 2 * cut;

    __builtin_memcpy(work, values, count * sizeof(*work));
    int64_t value = trimmed_average(work, count, cut);
    int64_t lowest = work[cut], highest = work[count - 1 - cut];
    uint64_t batched = error_across(values, count, LEAST(count, BATCHES), lowest, highest);
    /*
     * Six batches can agree by luck, so the interval is never narrower than that of independent
     * launches. Those have more degrees of freedom, and (1.98 / 2.57)^2 is 3/5.
     */
    uint64_t independent = error_across(values, count, count, lowest, highest) / 5 * 3;
    /* The variance of the clamped mean becomes that of the trimmed one. */
    uint64_t variance = MOST(batched, independent) * count / MOST(kept, 1);
    variance = variance * (count - 1) / MOST(kept - 1, 1);
    /* The next run's value has as much error again. */
    return (struct integer_estimate){value, 2 * variance, estimate_freedom(count)};
}
