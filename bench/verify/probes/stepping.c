/* Counts a sequence's taken branches by running it under the trap flag. */
#include <ucontext.h>

#include "bench/verify/probes/probes.h"
#include "lib/method/arena.h"

/* timing.asm */
void call_stepped(struct sequence_context *context, uint64_t *runs, sequence_fn sequence);

enum { TRAP_FLAG = 0x100 };

/* A signal handler takes no argument. */
static struct {
    const uint8_t *counter, *previous;
    greg_t stack; /* at entry; 0 before it */
    struct branch_counts counts;
} walk;

static void count_step(const uint8_t *from, const uint8_t *to)
{
    while (*from == 0x2e || *from == 0x3e || *from == 0x66 || *from == 0x67 || *from == 0xf2 ||
           *from == 0xf3 || (*from & 0xf0) == 0x40)
        from++;
    unsigned operation = from[0] == 0xff ? from[1] >> 3 & 7 : 0;
    uint32_t *taken = walk.counts.taken;
    bool is_short = (from[0] & 0xf0) == 0x70 || (from[0] & 0xfc) == 0xe0; /* Jcc, LOOP, JRCXZ */
    bool is_near = from[0] == 0x0f && (from[1] & 0xf0) == 0x80;           /* Jcc */
    if ((is_short && to != from + 2) || (is_near && to != from + 6))
        taken[BRANCH_CONDITIONAL]++;
    else if (from[0] == 0xeb || from[0] == 0xe9)
        taken[BRANCH_JUMP]++;
    else if (operation == 4)
        taken[BRANCH_INDIRECT]++;
    else if (from[0] == 0xe8 || operation == 2)
        taken[BRANCH_CALL]++;
    else if (from[0] == 0xc3 || from[0] == 0xc2)
        taken[BRANCH_RETURN]++;
}

static void on_step(UNUSED int number, UNUSED siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const uint8_t *now = (const uint8_t *)registers[REG_RIP];
    child_alive();
    if (walk.stack && registers[REG_RSP] > walk.stack &&
        (now < walk.counter - ARENA_SIZE || now > walk.counter + ARENA_SIZE))
        registers[REG_EFL] &= ~TRAP_FLAG;
    else if (walk.stack)
        count_step(walk.previous, now);
    else if (walk.previous > walk.counter &&
             walk.previous < walk.counter + 16) /* the counter's JMP */
        walk.stack = registers[REG_RSP];
    walk.previous = now;
}

struct branch_counts count_branches(struct callable callable, uint64_t *runs)
{
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, before;
    memset(&walk, 0, sizeof(walk));
    walk.counter = (const uint8_t *)(uintptr_t)callable.run;
    sigaction(SIGTRAP, &action, &before);
    call_stepped(callable.context, runs, callable.run);
    sigaction(SIGTRAP, &before, NULL);
    return walk.counts;
}
