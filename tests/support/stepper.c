/*
 * Single-steps a built-in sequence, placed as a launch places it, under ptrace. Prints its address,
 * its bytes, and then the address of every instruction that runs within it.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/method/arena.h"

int main(int argc, char **argv)
{
    const struct code *code = &sequence_find(argv[argc - 1])->code;
    uint8_t *arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t random = 7, runs = 0;
    uint32_t entry;
    arena_fill(arena, code, 1, &random, &entry);
    const uint8_t *start = memmem(arena + entry, ARENA_SIZE - entry, code->bytes, code->size);
    printf("%lx\n", (uintptr_t)start);
    for (uint32_t i = 0; i < code->size; i++)
        printf("%02x", start[i]);
    puts("");

    pid_t pid = fork();
    if (pid == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        raise(SIGSTOP);
        ((sequence_fn)(uintptr_t)(arena + entry))(&(struct sequence_context){0}, &runs);
        _exit(runs == 1 ? 0 : 1);
    }
    int state;
    while (waitpid(pid, &state, 0) == pid && WIFSTOPPED(state)) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, pid, NULL, &registers);
        if (registers.rip - (uintptr_t)start < code->size)
            printf("%llx\n", registers.rip);
        ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL);
    }
    return state != 0;
}
