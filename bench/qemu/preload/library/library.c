/*
 * Preloaded into a VMM: applies a mitigation each time KVM_RUN returns. It binds to no version of
 * the C library, so that one build works in any dynamically linked program.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/qemu/preload/shared.h"

#pragma weak dlsym

enum { PAGE = 4096 };

struct vcpu_thread {
    struct preload_thread *slot;
    const volatile struct kvm_run *run;
    int vcpu, msr, msr_cpu;

    uint32_t generation;
    uint32_t position, treatment, placement, clock;
    struct block_plan block_plan;
    uint8_t marks, state;
    struct schedule schedule;
};

__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, void *argument);

static struct preload_shared *shared;
static const uint8_t *arena;
static uint32_t generation; /* of vCPUs: a new one may reuse an old one's descriptor */
static __thread struct vcpu_thread self;

/* Set only if the user preloads something too, which may have an ioctl() of its own. */
static int (*chained_ioctl)(int, unsigned long, void *);

/* Inline, because after an exit each further return is a misprediction. */
static inline __attribute__((always_inline)) int next_ioctl(int fd, unsigned long request,
                                                            void *argument)
{
    long result = SYS_ioctl;
    if (chained_ioctl)
        return chained_ioctl(fd, request, argument);
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"((long)fd), "S"(request), "d"(argument)
                     : "rcx", "r11", "memory");
    if ((unsigned long)result < -4095UL)
        return (int)result;
    errno = (int)-result;
    return -1;
}

/* At load time, because the program may later drop privileges or install a seccomp filter. */
static __attribute__((constructor)) void attach(void)
{
    int saved = errno;
    const char *path = getenv(PRELOAD_VARIABLE), *preloads = getenv("LD_PRELOAD");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (dlsym && preloads && strpbrk(preloads, " :"))
        chained_ioctl = (int (*)(int, unsigned long, void *))(uintptr_t)dlsym(RTLD_NEXT, "ioctl");
    if (fd >= 0) {
        struct preload_shared *memory =
            mmap(NULL, sizeof(*memory), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        /* Private, since a user's sequence may write to its own data. */
        arena = mmap(NULL, sizeof(memory->arenas), PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE,
                     fd, 0);
        if (memory != MAP_FAILED) {
            shared = memory;
            __atomic_add_fetch(&shared->loads, 1, __ATOMIC_RELAXED);
            if (arena == MAP_FAILED)
                shared->problem = PRELOAD_NO_CODE;
        }
        close(fd);
    }
    errno = saved;
}

static inline uint64_t timestamp(uint32_t *cpu)
{
    uint32_t low, high;
    __asm__ volatile("rdtscp; lfence" : "=a"(low), "=d"(high), "=c"(*cpu) : : "memory");
    return (uint64_t)high << 32 | low;
}

static bool has_shadow_stack(void)
{
    uint64_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer)); /* a no-op without one */
    return pointer != 0;
}

static void next_block(void)
{
    self.position = 0;
    self.block_plan = schedule_next(&self.schedule);
    if (shared->reads_references) {
        self.state = (uint8_t)core_state_now(shared->core_probe);
        self.clock = (uint32_t)MOST(core_clock(self.block_plan.round), 0);
    }
    if (self.block_plan.moves)
        self.placement++;
    self.marks = self.block_plan.warm_up ? MARK_WARM_UP : 0;
    self.marks |= self.block_plan.direct ? MARK_DIRECT : 0;
    self.marks |= self.block_plan.last ? MARK_LAST : 0;
}

/* Cloud Hypervisor's filter forbids gettid, so the id is taken from the thread's CPU clock. */
static pid_t thread_id(void)
{
    clockid_t clock = 0;

    pthread_getcpuclockid(pthread_self(), &clock);
    return ~(clock >> 3);
}

static enum preload_problem claim_slot(void)
{
    uint32_t index = __atomic_fetch_add(&shared->thread_count, 1, __ATOMIC_RELAXED);
    if (index >= PRELOAD_THREADS)
        return PRELOAD_TOO_MANY_THREADS;
    if (shared->unbalanced && has_shadow_stack())
        return PRELOAD_SHADOW_STACK;
    self = (struct vcpu_thread){.slot = &shared->threads[index], .msr = -1, .msr_cpu = -1};
    self.slot->id = thread_id();
    self.schedule = (struct schedule){.pairs = shared->pairs,
                                      .pair_count = shared->pair_count,
                                      .rounds = ROUNDS_A_PLACEMENT,
                                      .has_direct = true,
                                      .random = shared->seed + index};
    next_block();
    for (uint32_t treatment = 0; treatment < shared->treatment_count; treatment++) {
        self.slot->routes[treatment] = shared->routes[treatment];
        /* Our control would switch off a protection that the program asked for. */
        if (shared->routes[treatment].kind == ROUTE_PRCTL &&
            prctl(PR_GET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, 0UL, 0UL, 0UL) >
                (int)(PR_SPEC_PRCTL | PR_SPEC_ENABLE))
            return PRELOAD_OWN_PRCTL;
    }
    return PRELOAD_FINE;
}

static __attribute__((cold, noinline)) enum preload_problem bind_vcpu(int fd)
{
    /* After a fork the slot is still the parent's. */
    enum preload_problem problem =
        self.slot && self.slot->id == thread_id() ? PRELOAD_FINE : claim_slot();
    if (problem)
        return problem;
    if (self.run)
        munmap((void *)self.run, PAGE);
    /* Only the VM's own process may ask for them. */
    self.slot->statistics = shared->wants_statistics ? next_ioctl(fd, KVM_GET_STATS_FD, NULL) : -1;
    self.vcpu = fd;
    self.generation = generation;
    self.run = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
    if (self.run == MAP_FAILED) {
        self.run = NULL;
        return errno == EBADF ? PRELOAD_FINE : PRELOAD_NO_VCPU;
    }
    for (uint32_t treatment = 0; treatment < shared->treatment_count; treatment++)
        route_bind(&self.slot->routes[treatment], fd, self.msr);
    return PRELOAD_FINE;
}

/* A write to another CPU's device would be an IPI, with the barrier on that CPU. */
static __attribute__((cold, noinline)) void follow_cpu(struct route *route, int cpu)
{
    if (cpu != self.msr_cpu) {
        char room[] = "/dev/cpu/0000/msr", *path = room + sizeof("/dev/cpu/0000") - 1;
        int saved = errno;
        self.msr_cpu = cpu;
        do
            *--path = (char)('0' + cpu % 10);
        while (cpu /= 10);
        for (size_t i = sizeof("/dev/cpu/") - 1; i-- > 0;)
            *--path = "/dev/cpu/"[i];
        if (self.msr >= 0)
            close(self.msr);
        self.msr = open(path, O_WRONLY | O_CLOEXEC);
        errno = saved;
    }
    route_bind(route, self.vcpu, self.msr);
}

static int run_and_apply(int fd, unsigned long request, void *argument)
{
    struct preload_thread *slot = self.slot;
    struct preload_event *event = &slot->events[slot->head % PRELOAD_EVENTS];
    bool direct = self.block_plan.direct;
    uint32_t cpu;

    if (direct)
        event->entered = (uint32_t)timestamp(&cpu);
    int result = next_ioctl(fd, request, argument);
    /* Read only now, because a vCPU can stay in KVM_RUN while many treatments come and go. */
    int32_t held = shared->held;
    if (held == PRELOAD_IDLE)
        return result;
    uint32_t treatment = held == PRELOAD_SCHEDULED ? self.block_plan.treatment : (uint32_t)held;
    size_t placement =
        (held == PRELOAD_SCHEDULED ? self.placement : shared->placement) % PRELOAD_PLACEMENTS;
    const uint8_t *code = arena + placement * ARENA_SIZE + shared->entries[placement][treatment];
    struct route *route = &slot->routes[treatment];
    if (treatment != self.treatment)
        route_restore(&slot->routes[self.treatment]);
    self.treatment = treatment;
    uint32_t reason = result < 0 ? KVM_EXIT_INTR : self.run->exit_reason;
    reason = LEAST(reason, PRELOAD_REASONS - 1);
    event->returned = timestamp(&cpu);
    cpu &= 0xfff; /* Linux keeps the NUMA node above */
    if (route->kind == ROUTE_MSR)
        follow_cpu(route, (int)cpu);
    ((sequence_fn)(uintptr_t)code)(&route->context, slot->by_reason[reason].runs);
    if (direct)
        event->done = (uint32_t)timestamp(&(uint32_t){0});

    slot->by_reason[reason].exits[treatment]++;
    event->cpu = (uint16_t)cpu;

    event->clock = self.clock;
    event->pair = (uint8_t)self.block_plan.pair;
    event->treatment = (uint8_t)treatment;
    event->reason = (uint8_t)reason;
    event->position = (uint8_t)self.position;
    event->marks = self.marks;
    event->state = self.state;
    __atomic_store_n(&slot->head, slot->head + 1, __ATOMIC_RELEASE);
    self.position++;
    if (self.position == BLOCK_EXITS)
        next_block();
    return result;
}

int ioctl(int fd, unsigned long request, void *argument)
{
    if ((uint32_t)request == KVM_CREATE_VCPU)
        __atomic_add_fetch(&generation, 1, __ATOMIC_RELAXED);
    if ((uint32_t)request != KVM_RUN || !shared || shared->stopped || shared->problem)
        return next_ioctl(fd, request, argument);
    if (!self.run || self.vcpu != fd || self.generation != generation) {
        int saved = errno;
        enum preload_problem problem = bind_vcpu(fd);
        errno = saved;
        if (problem)
            shared->problem = problem;
        if (problem || !self.run)
            return next_ioctl(fd, request, argument);
    }
    return run_and_apply(fd, request, argument);
}
