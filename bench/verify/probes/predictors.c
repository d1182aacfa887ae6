/* Times our own branches and returns around a sequence. */
#include "bench/verify/probes/probes.h"
#include "lib/method/arena.h"
#include "lib/method/random.h"

/* timing.asm */
uint32_t time_second_branch(struct sequence_context *context, uint64_t *runs, sequence_fn sequence,
                            uint32_t bits);
uint32_t time_returns(struct sequence_context *context, uint64_t *runs, sequence_fn sequence);

uint32_t time_last_return(struct sequence_context *context, uint64_t *runs, sequence_fn sequence,
                          uint32_t site, uint32_t nested, uint32_t discarded);

enum { BATCHES = 8, RETURN_BATCHES = 2, TRAINING = 400, TIMED = 600, LINK_SIZE = 16 };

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

static double time_batch(const struct probe_job *job, struct callable code, uint64_t *random)
{
    uint32_t samples[TRAINING + TIMED];
    uint64_t runs[ARENA_SLOTS];

    /* Fresh bits every time, or the predictor would learn the list itself. */
    for (size_t i = 0; i < COUNT(samples); i++) {
        uint32_t bits = random_below(random, 4);
        samples[i] = job->kind == JOB_HISTORY ? (bits & 1) * 3 : bits;
    }
    for (size_t i = 0; i < COUNT(samples); i++) {
        if (job->kind == JOB_PENDING_RETURNS)
            samples[i] = time_returns(code.context, runs, code.run);
        else if (job->kind == JOB_LAST_RETURN)
            samples[i] = time_last_return(code.context, runs, code.run, samples[i], job->nested,
                                          job->discarded);
        else
            samples[i] = time_second_branch(code.context, runs, code.run, samples[i]);
    }
    return mean_without_interrupts(samples + TRAINING);
}

double probe_time(const struct probe_job *job, struct callable code, struct callable plain,
                  uint64_t *random)
{
    bool is_history = job->kind == JOB_HISTORY || job->kind == JOB_UNLINKED;
    struct probe_job control = {.kind = is_history ? JOB_UNLINKED : job->kind};
    int batches = is_history ? BATCHES : RETURN_BATCHES;
    double sum = 0;

    /* The counter's jump would be one more branch than a real caller has. */
    code.run = arena_past_counter(code.run);
    plain.run = arena_past_counter(plain.run);
    for (int batch = 0; batch < batches; batch++) {
        sum += time_batch(job, code, random);
        sum -= time_batch(&control, is_history ? code : plain, random);
    }
    return (is_history ? -sum : sum) / batches;
}

struct code chain_code(enum branch_kind kind, uint32_t length)
{
    /* Each leads to the next. */
    static const uint8_t links[BRANCH_KINDS][LINK_SIZE] = {
        /* xor eax, eax; jz next */
        [BRANCH_CONDITIONAL] = {0x31, 0xc0, 0x74, LINK_SIZE - 4, 0xcc},
        [BRANCH_JUMP] = {0xeb, LINK_SIZE - 2, 0xcc},
        /* lea rax, [next]; jmp rax */
        [BRANCH_INDIRECT] = {0x48, 0x8d, 0x05, LINK_SIZE - 7, 0, 0, 0, 0xff, 0xe0, 0xcc},
        /* call over the gap to a pop rax */
        [BRANCH_CALL] = {0xe8, LINK_SIZE - 6, 0, 0, 0, 0xcc, [LINK_SIZE - 1] = 0x58},
        /* lea rax, [next]; push rax; ret */
        [BRANCH_RETURN] = {0x48, 0x8d, 0x05, LINK_SIZE - 7, 0, 0, 0, 0x50, 0xc3, 0xcc},
    };
    uint32_t size = length * LINK_SIZE + 1;
    uint8_t *bytes = allocate(size, 1);

    for (uint32_t at = 0; at + 1 < size; at += LINK_SIZE)
        memcpy(bytes + at, links[kind], LINK_SIZE);
    bytes[size - 1] = 0xc3;
    return (struct code){bytes, size, 0, 64};
}
