/* Times only our own trained jumps and cached lines. Nothing here crosses a privilege boundary. */
#include "lib/method/effect.h"

#include "lib/method/core.h"
#include "lib/method/random.h"

enum {
    TRIALS = EFFECT_TRIALS,
    LEAST_RANGE = 100, /* in core cycles: a slow TSC must not make mispredictions look small */
    TRAINING = 8,
    JUMPS = 64,
    JUMP_STRIDE = 32,
    LINES = 48,
    LINE = 64,
    PAGE = 4096
};

/* jumps.asm */
void jump_chain(const uint8_t *const *targets);
extern const uint8_t jump_sites[];

static const uint8_t *targets[JUMPS];
/* Each line in a page and a cache set of its own, or fetching one would bring its neighbours. */
static _Alignas(LINE) volatile uint32_t ring[LINES][(PAGE + LINE) / 4];
static volatile uint8_t eviction[128 << 10]; /* over twice any L1D, and within any L2 */

/* Each site has two entry points; the bits of choice pick one for each jump. */
static void aim_jumps(uint64_t choice)
{
    for (size_t i = 0; i < JUMPS; i++)
        targets[i] = jump_sites + i * JUMP_STRIDE + (choice >> i & 1) * 8;
}

/* Shuffled, so that no prefetcher can hide the misses. */
static void link_ring(uint64_t *random)
{
    uint32_t order[LINES];
    random_order(random, order, LINES);
    for (uint32_t i = 0; i < LINES; i++)
        ring[order[i]][0] = order[(i + 1) % LINES];
}

static __attribute__((noinline)) uint32_t time_probe(enum probe probe)
{
    uint64_t start = fenced_tsc();
    if (probe == PROBE_INDIRECT)
        jump_chain(targets);
    else
        for (uint32_t i = 0, line = 0; i < LINES; i++)
            line = ring[line][0];
    return (uint32_t)(fenced_tsc() - start);
}

static void spoil(enum probe probe, uint64_t *random)
{
    if (probe == PROBE_INDIRECT)
        aim_jumps(random_next(random));
    else
        for (size_t i = 0; i < sizeof(eviction); i += LINE)
            eviction[i]++;
}

struct effect effect_measure(enum probe probe, struct callable barrier, struct callable control,
                             uint64_t *runs)
{
    enum { NEGATIVE, TREATED, POSITIVE, ARMS };
    uint32_t times[ARMS][TRIALS];
    uint64_t random = 1;
    link_ring(&random);
    for (uint32_t trial = 0; trial < TRIALS * ARMS; trial++) {
        uint32_t arm = trial % ARMS;
        aim_jumps(0);
        /* Training and test take the same path, so that only the barrier tells them apart. */
        for (uint32_t pass = 0; pass <= TRAINING; pass++) {
            const struct callable *first = pass == TRAINING && arm == TREATED ? &barrier : &control;
            if (pass == TRAINING && arm == POSITIVE)
                spoil(probe, &random);
            first->run(first->context, runs);
            /* The control undoes what a route leaves on, such as STIBP, which also slows jumps. */
            control.run(control.context, runs);
            times[arm][trial / ARMS] = time_probe(probe);
        }
    }
    for (uint32_t arm = 0; arm < ARMS; arm++)
        sort_samples(times[arm], TRIALS);
    return (struct effect){times[NEGATIVE][TRIALS / 2], times[TREATED][TRIALS / 2],
                           times[POSITIVE][TRIALS / 2],
                           (uint32_t)(MOST(core_clock(0), 0) / HUNDREDTHS)};
}

static int32_t time_after(struct callable first, struct callable second, uint64_t *runs)
{
    for (uint32_t pass = 0; pass < TRAINING; pass++)
        second.run(second.context, runs);
    first.run(first.context, runs);
    uint64_t start = fenced_tsc();
    second.run(second.context, runs);
    return (int32_t)(fenced_tsc() - start);
}

void effect_on_control(struct callable barrier, struct callable control, uint64_t *runs,
                       int32_t *delays)
{
    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        int32_t warm = time_after(control, control, runs);
        delays[trial] = time_after(barrier, control, runs) - warm;
    }
}

enum effect_verdict effect_judge(const struct effect *effect)
{
    int64_t range = (int64_t)effect->positive - effect->negative;
    int64_t change = (int64_t)effect->treated - effect->negative;
    int64_t clock = effect->clock ? effect->clock : CLOCK_CYCLES;

    if (range * CLOCK_CYCLES < LEAST_RANGE * clock || range * 3 < effect->negative)
        return EFFECT_INCONCLUSIVE;
    if (change * 2 >= range)
        return EFFECT_SHOWN;
    return change * 4 <= range ? EFFECT_ABSENT : EFFECT_INCONCLUSIVE;
}

const char *const effect_names[] = {"", "inconclusive", "absent", "shown", NULL};

bool effect_is_settled(struct effect_check *check, struct gate_terms terms)
{
    enum { MOST_ATTEMPTS = 3 };

    check->attempts++;
    check->verdict = terms.emulated ? EFFECT_INCONCLUSIVE : effect_judge(&check->effect);
    bool is_open_question = check->verdict == EFFECT_INCONCLUSIVE;
    if (check->verdict == EFFECT_SHOWN)
        check->gate = GATE_OPEN;
    else if (terms.emulated || terms.forced || (terms.on_silicon && is_open_question))
        check->gate = GATE_UNVERIFIED;
    else
        check->gate = GATE_SHUT;
    return !is_open_question || terms.emulated || check->attempts >= MOST_ATTEMPTS;
}
