/* Summarises blocks in integers, because the guest has no floating point. */
#include "lib/method/block.h"

#include "lib/method/cpu.h"

uint32_t block_samples(const struct stamp *stamps, bool direct, uint32_t *samples)
{
    uint32_t count = 0;
    for (uint32_t i = BLOCK_WARM_UP; i < BLOCK_EXITS; i++) {
        const struct stamp *now = &stamps[i], *before = now - 1;
        if (!now->interrupted && now->cpu == before->cpu)
            samples[count++] = direct ? now->done - now->at : now->at - before->at;
    }
    return count;
}

void sort_samples(uint32_t *samples, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        uint32_t value = samples[i], j = i;
        for (; j > 0 && samples[j - 1] > value; j--)
            samples[j] = samples[j - 1];
        samples[j] = value;
    }
}

uint64_t block_level(uint32_t *samples, uint32_t count, uint32_t tsc_step)
{
    sort_samples(samples, count);
    uint32_t first = count / 4, last = count - 1 - first;
    uint32_t lower = samples[first], upper = samples[last];
    /* A step that is not a whole number of cycles shows as two neighbouring values. */
    uint32_t margin = tsc_step + tsc_step / 2;
    while (first > 0 && lower - samples[first - 1] <= margin)
        first--;
    while (last + 1 < count && samples[last + 1] - upper <= margin)
        last++;
    uint64_t sum = 0;
    for (uint32_t i = first; i <= last; i++)
        sum += samples[i];
    return sum * HUNDREDTHS / (last - first + 1ULL);
}

void block_add_stamps(struct block *block, const struct stamp *stamps, uint32_t tsc_step,
                      uint32_t *samples)
{
    block->samples = block_samples(stamps, block->block_plan.direct, samples);
    if (block->samples)
        block_set(block, block->block_plan.direct ? CHANNEL_DIRECT : CHANNEL_TRIP,
                  (int64_t)block_level(samples, block->samples, tsc_step));
}

uint32_t tsc_step_measure(void)
{
    enum { READINGS = 400 };
    uint32_t spans[READINGS], gaps = 0;
    for (uint32_t i = 0; i < READINGS; i++) {
        uint64_t start = fenced_tsc();
        for (uint32_t spin = 0; spin < i; spin++)
            __asm__ volatile("");
        spans[i] = (uint32_t)(fenced_tsc() - start);
    }
    sort_samples(spans, READINGS);
    /* The slowest quarter is too sparse to show the step. */
    for (uint32_t i = 0; i < READINGS * 3 / 4; i++)
        if (spans[i + 1] != spans[i])
            spans[gaps++] = spans[i + 1] - spans[i];
    sort_samples(spans, gaps);
    return gaps ? spans[gaps * 2 / 3] : 1;
}
