/* Times our own branches and returns around a sequence. */
#include <string.h>

#include "guest/shared/random.h"
#include "host-vmm/probes/probes.h"

/* timing.asm */
uint32_t time_second_branch(struct sequence_context *context, uint64_t *runs, sequence_fn sequence,
                            uint32_t bits);
uint32_t time_returns(struct sequence_context *context, uint64_t *runs, sequence_fn sequence);

enum { BATCHES = 8, TRAINING = 400, TIMED = 600, JUMP_STRIDE = 16 };

/* The mean and not a quantile, since the signal is how often a slow case occurs. */
static double mean_without_interrupts(const uint32_t *samples)
{
    uint32_t fastest = UINT32_MAX, count = 0;
    double sum = 0;
    for (size_t i = 0; i < TIMED; i++)
        fastest = LEAST(fastest, samples[i]);
    for (size_t i = 0; i < TIMED; i++) {
        if (samples[i] < 4 * (uint64_t)fastest + 500) {
            sum += samples[i];
            count++;
        }
    }
    return sum / count;
}

static double branch_batch(struct callable callable, uint64_t *runs, bool repeats, uint64_t *random)
{
    uint32_t samples[TRAINING + TIMED];
    /* Fresh bits every time, or the predictor would learn the list itself. */
    for (size_t i = 0; i < COUNT(samples); i++) {
        uint32_t bits = random_below(random, 4);
        samples[i] = repeats ? (bits & 1) * 3 : bits;
    }
    for (size_t i = 0; i < COUNT(samples); i++)
        samples[i] = time_second_branch(callable.context, runs, callable.run, samples[i]);
    return mean_without_interrupts(samples + TRAINING);
}

double history_gain(struct callable callable, uint64_t *runs, bool linked, uint64_t *random)
{
    double gain = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        gain -= branch_batch(callable, runs, linked, random);
        gain += branch_batch(callable, runs, false, random);
    }
    return gain / BATCHES;
}

double returns_time(struct callable callable, uint64_t *runs)
{
    uint32_t samples[TRAINING + TIMED];
    for (size_t i = 0; i < COUNT(samples); i++)
        samples[i] = time_returns(callable.context, runs, callable.run);
    return mean_without_interrupts(samples + TRAINING);
}

struct code jumps_code(uint32_t count)
{
    /* xor eax, eax; jz next. Conditional, because Zen 4 leaves plain jumps out of its history. */
    static const uint8_t jump[] = {0x31, 0xc0, 0x74, JUMP_STRIDE - 4};
    uint32_t size = count * JUMP_STRIDE + 1;
    uint8_t *bytes = memset(allocate(size, 1), 0xcc, size);
    for (uint32_t at = 0; at + 1 < size; at += JUMP_STRIDE)
        memcpy(bytes + at, jump, sizeof(jump));
    bytes[size - 1] = 0xc3;
    return (struct code){bytes, size, 0, 64};
}

const struct code skewed_return = {(const uint8_t[]){0x58, 0xff, 0xe0}, 3, 0,
                                   64}; /* pop rax; jmp rax */
