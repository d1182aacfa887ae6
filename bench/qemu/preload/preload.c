/* Prepares the library's files and reads its counters. */
#include "bench/qemu/preload/preload.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/code_area.h"

extern const uint8_t embedded_library[], embedded_library_end[];

int preload_open(struct preload *preload, const struct action *actions, size_t count, uint64_t seed)
{
    *preload = (struct preload){.shared_fd = -1, .library_fd = -1, .owner = getpid()};
    TRY(memory_file(embedded_library, (size_t)(embedded_library_end - embedded_library),
                    &preload->library_fd));
    /* Large but sparse: a thread's part takes memory only once that thread runs a vCPU. */
    TRY(memory_file(NULL, sizeof(struct preload_shared), &preload->shared_fd));
    struct preload_shared *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, preload->shared_fd, 0);
    if (shared == MAP_FAILED)
        return FAILED("cannot map shared memory: %s; raise `ulimit -v`", strerror(errno));
    preload->shared = shared;
    shared->seed = seed;
    shared->held = PRELOAD_SCHEDULED;
    shared->treatment_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        shared->routes[i] = actions[i].route;
    for (size_t i = 0; i < PRELOAD_PLACEMENTS; i++)
        TRY(code_area_fill(shared->arenas[i], actions, count, &seed, shared->entries[i]));
    return STATUS_OK;
}

void preload_close(struct preload *preload)
{
    if (preload->shared) {
        /* A process that outlives the measurement must not go on paying for it. */
        preload->shared->stopped = true;
        munmap(preload->shared, sizeof(*preload->shared));
    }
    close(preload->shared_fd);
    close(preload->library_fd);
}

void preload_export(const struct preload *preload)
{
    /* Through our own descriptors, so that the program inherits none and may close all it has. */
    const char *others = getenv("LD_PRELOAD");
    setenv(PRELOAD_VARIABLE, textf("/proc/%d/fd/%d", preload->owner, preload->shared_fd), 1);
    const char *library = textf("/proc/%d/fd/%d", preload->owner, preload->library_fd);
    setenv("LD_PRELOAD", others ? textf("%s %s", library, others) : library, 1);
}

size_t preload_threads(const struct preload *preload)
{
    uint32_t count = __atomic_load_n(&preload->shared->thread_count, __ATOMIC_RELAXED);
    return LEAST(count, (uint32_t)PRELOAD_THREADS);
}

struct counts preload_counts(const struct preload *preload, size_t reason, size_t treatment)
{
    struct counts counts = {0};
    size_t first = reason == PRELOAD_REASONS ? 0 : reason;
    size_t end = LEAST(reason + 1, (size_t)PRELOAD_REASONS);
    for (size_t t = 0; t < preload_threads(preload); t++) {
        for (size_t r = first; r < end; r++) {
            counts.user_exits += preload->shared->threads[t].by_reason[r].exits[treatment];
            counts.runs += preload->shared->threads[t].by_reason[r].runs[treatment];
        }
    }
    return counts;
}

uint64_t preload_kvm_returns(const struct preload *preload, pid_t program)
{
    int process = (int)syscall(SYS_pidfd_open, program, 0);
    uint64_t returns = 0;

    for (size_t t = 0; t < preload_threads(preload); t++) {
        struct vcpu vcpu = {0};

        counters_open(&vcpu, (int)syscall(SYS_pidfd_getfd, process,
                                          preload->shared->threads[t].statistics, 0));
        returns += counted(&vcpu, STAT_RETURNS);
        close(vcpu.stats);
    }
    close(process);
    return returns;
}

int preload_check(const struct preload *preload, size_t treatment)
{
    static const char *const problems[] = {
        [PRELOAD_NO_CODE] = "the program may not map executable memory; allow execmem for it",
        [PRELOAD_NO_VCPU] = "the library could not map the vCPU; a seccomp filter may forbid mmap",
        [PRELOAD_SHADOW_STACK] = "the program has a CET shadow stack, which an RSB sequence would "
                                 "break; leave those out",
        [PRELOAD_OWN_PRCTL] = "the program has restricted its own indirect branches, which the "
                              "prctl route would undo; use --ibpb-route=kvm",
        [PRELOAD_TOO_MANY_THREADS] =
            "the program ran vCPUs on more than 1024 threads, which is the limit",
    };
    size_t problem = preload->shared->problem;
    if (problem && problem < COUNT(problems))
        return FAILED("%s", problems[problem]);
    for (size_t t = 0; t < preload_threads(preload); t++) {
        const struct route *route = &preload->shared->threads[t].routes[treatment];
        if (route->refusals)
            return FAILED(
                "the route's system call was refused inside the program (%s), most likely by its "
                "seccomp filter; turn the filter off or choose another --ibpb-route",
                strerror(route->answer < 0 ? (int)-route->answer : EPERM));
    }
    return STATUS_OK;
}

int plan_preload(const struct plan *plan, const struct pair *pairs, uint64_t seed,
                 struct preload *preload)
{
    TRY(preload_open(preload, plan->treatments, plan->treatment_count, seed));
    preload->shared->pair_count = plan->count;
    for (size_t i = 0; i < plan->count; i++) {
        const struct mitigation *mitigation = &plan->entries[i].mitigation;
        preload->shared->pairs[i] = pairs[i];
        if (!mitigation->reason && mitigation->flags & SEQUENCE_UNBALANCED)
            preload->shared->unbalanced = true;
    }
    return STATUS_OK;
}
