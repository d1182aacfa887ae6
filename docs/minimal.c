/*
 * What a mitigation adds to each VM exit, in one file that shares no code with exitbench.
 *
 *     cc -O2 docs/minimal.c -o minimal && ./minimal
 *
 * The guest writes to a port for ever, and each write exits to this program. After each exit the
 * program reads the time stamp counter (TSC), and then runs one of these modes:
 *
 *     none       nothing
 *     ibpb       the indirect branch prediction barrier, which the kernel issues on request
 *     bhb-long   a loop that overwrites the branch history, in the shape of Linux's long one
 *
 * A block is 32 exits in one mode, and a round is one block of each mode in a random order. So a
 * slow spell of the machine falls on all modes alike, and a difference within a round cancels it.
 * Work on the core's other thread makes everything slower, so only the fastest tenth of rounds
 * count.
 *
 * Each line of output has a mode, its TSC cycles from one exit to the next, and what the mode adds.
 * Unlike exitbench, this gives no interval, and does not check that the barrier has an effect. Its
 * figure for IBPB includes a system call that runs cold after the barrier. A kernel that has a
 * barrier of its own runs that in every mode.
 */
#define _GNU_SOURCE 1
#include <asm/processor-flags.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <x86intrin.h>

enum { ROUNDS = 3000, QUIET_ROUNDS = ROUNDS / 10, BLOCK = 32, WARM_UP = 4 };
enum { PORT = 0x1234, PAGE = 4096, RAM_SIZE = 4 * PAGE };

/* ASK is the control of IBPB: the same system call, which asks for no barrier. */
enum mode { NONE, ASK, IBPB, BHB_LONG, MODES };

struct round {
    double trips[MODES], sum;
};

struct vcpu {
    int fd;
    struct kvm_run *run;
};

static int checked(int answer, const char *what)
{
    if (answer < 0)
        err(1, "%s", what);
    return answer;
}

#define KVM(fd, request, argument) checked(ioctl(fd, request, argument), #request)

static void *map(size_t size, int flags, int fd)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

    if (memory == MAP_FAILED)
        err(1, "mmap");
    return memory;
}

/* One block of port writes and a jump back, which thus falls into the block's warm-up. */
static void write_guest(uint8_t *code)
{
    for (int i = 0; i < BLOCK; i++)
        code[i] = 0xef; /* out dx, eax */
    code[BLOCK] = 0xeb; /* jmp 0 */
    code[BLOCK + 1] = (uint8_t) - (BLOCK + 2);
}

/* The three pages after the code are page tables, which map the first 2 MiB onto themselves. */
static void write_page_tables(uint8_t *ram)
{
    enum { PRESENT = 1, WRITABLE = 2, LARGE = 0x80 };

    *(uint64_t *)(ram + 1 * PAGE) = 2 * PAGE | PRESENT | WRITABLE;
    *(uint64_t *)(ram + 2 * PAGE) = 3 * PAGE | PRESENT | WRITABLE;
    *(uint64_t *)(ram + 3 * PAGE) = PRESENT | WRITABLE | LARGE;
}

/* The guest starts in ring 0 of 64-bit mode. */
static void set_registers(int vcpu)
{
    enum { EFER_LME = 1 << 8, EFER_LMA = 1 << 10 };
    struct kvm_segment code = {.selector = 8, .type = 11, .present = 1, .s = 1, .l = 1};
    struct kvm_segment data = {.selector = 16, .type = 3, .present = 1, .s = 1};
    struct kvm_regs registers = {.rip = 0, .rflags = X86_EFLAGS_FIXED, .rdx = PORT};
    struct kvm_sregs special;

    KVM(vcpu, KVM_GET_SREGS, &special);
    special.cs = code;
    special.ds = special.es = special.ss = data;
    special.cr0 = X86_CR0_PE | X86_CR0_PG;
    special.cr3 = PAGE;
    special.cr4 = X86_CR4_PAE;
    special.efer = EFER_LME | EFER_LMA;
    KVM(vcpu, KVM_SET_SREGS, &special);
    KVM(vcpu, KVM_SET_REGS, &registers);
}

/* KVM allows 64-bit mode only to a vCPU whose CPUID has it. */
static void set_cpuid(int kvm, int vcpu)
{
    enum { MOST_LEAVES = 256 };
    struct kvm_cpuid2 *cpuid = map(sizeof(*cpuid) + MOST_LEAVES * sizeof(cpuid->entries[0]),
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1);

    cpuid->nent = MOST_LEAVES;
    KVM(kvm, KVM_GET_SUPPORTED_CPUID, cpuid);
    KVM(vcpu, KVM_SET_CPUID2, cpuid);
}

static struct vcpu create_vm(void)
{
    int kvm = checked(open("/dev/kvm", O_RDWR), "/dev/kvm");
    int vm = KVM(kvm, KVM_CREATE_VM, 0);
    uint8_t *ram = map(RAM_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    struct kvm_userspace_memory_region region = {.memory_size = RAM_SIZE,
                                                 .userspace_addr = (uintptr_t)ram};
    struct vcpu vcpu;

    write_guest(ram);
    write_page_tables(ram);
    KVM(vm, KVM_SET_TSS_ADDR, 0xfffbd000UL); /* Intel needs three spare pages */
    KVM(vm, KVM_SET_USER_MEMORY_REGION, &region);
    vcpu.fd = KVM(vm, KVM_CREATE_VCPU, 0);
    vcpu.run = map((size_t)KVM(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), MAP_SHARED, vcpu.fd);
    set_cpuid(kvm, vcpu.fd);
    set_registers(vcpu.fd);
    return vcpu;
}

/* Twelve nested calls, each of which takes seven pairs of jumps. */
void clear_branch_history(void);
__asm__(".text\n"
        ".balign 64\n"
        "clear_branch_history:\n"
        "    mov $12, %ecx\n"
        "    call 1f\n"
        "    lfence\n"
        "    ret\n"
        /* Linux keeps both of these RETs in the upper half of a cache line. */
        "    .balign 64, 0xcc\n"
        "    .skip 27, 0xcc\n"
        "1:  call 2f\n"
        "    ret\n"
        "    .balign 64, 0xcc\n"
        "    .skip 14, 0xcc\n"
        "2:  mov $7, %eax\n"
        "3:  jmp 4f\n"
        "    nop\n"
        "4:  sub $1, %eax\n"
        "    jnz 3b\n"
        "    sub $1, %ecx\n"
        "    jnz 1b\n"
        "    ret\n");

/* Linux issues the barrier each time that a task asks to be kept from indirect speculation. */
static int ask_kernel(unsigned long state)
{
    return prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, state, 0UL, 0UL);
}

static bool kernel_offers_ibpb(void)
{
    int state = prctl(PR_GET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, 0UL, 0UL, 0UL);

    return state >= 0 && (unsigned long)state & PR_SPEC_PRCTL;
}

static uint64_t timestamp(void)
{
    unsigned cpu;
    uint64_t now = __rdtscp(&cpu);

    _mm_lfence(); /* RDTSCP does not hold later instructions back */
    return now;
}

static void run_to_exit(struct vcpu vcpu)
{
    while (ioctl(vcpu.fd, KVM_RUN, 0) < 0)
        if (errno != EINTR)
            err(1, "KVM_RUN");
    if (vcpu.run->exit_reason != KVM_EXIT_IO || vcpu.run->io.port != PORT)
        errx(1, "the guest made another exit than its port write: %u", vcpu.run->exit_reason);
}

static int by_size(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;

    return (first > second) - (first < second);
}

/* The mean of the middle half, which an interrupt does not move. It sorts the values. */
static double middle_mean(double *values, size_t count)
{
    size_t quarter = count / 4;
    double sum = 0;

    qsort(values, count, sizeof(*values), by_size);
    for (size_t i = quarter; i < count - quarter; i++)
        sum += values[i];
    return sum / (double)(count - 2 * quarter);
}

/* The TSC cycles from one exit to the next. */
static double time_block(struct vcpu vcpu, enum mode mode)
{
    uint64_t stamps[BLOCK];
    double trips[BLOCK - WARM_UP];

    for (int i = 0; i < BLOCK; i++) {
        run_to_exit(vcpu);
        stamps[i] = timestamp();
        if (mode == BHB_LONG)
            clear_branch_history();
        else if (mode != NONE)
            checked(ask_kernel(mode == IBPB ? PR_SPEC_DISABLE : PR_SPEC_ENABLE), "prctl");
    }
    if (mode == IBPB)
        ask_kernel(PR_SPEC_ENABLE);
    for (int i = WARM_UP; i < BLOCK; i++)
        trips[i - WARM_UP] = (double)(stamps[i] - stamps[i - 1]);
    return middle_mean(trips, BLOCK - WARM_UP);
}

static void shuffle(enum mode *modes, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        size_t j = (size_t)random() % (i + 1);
        enum mode moved = modes[i];

        modes[i] = modes[j];
        modes[j] = moved;
    }
}

static void stay_on_this_cpu(void)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET((size_t)checked(sched_getcpu(), "sched_getcpu"), &set);
    checked(sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

static struct round time_round(struct vcpu vcpu, bool has_ibpb)
{
    enum mode order[] = {NONE, BHB_LONG, ASK, IBPB};
    size_t modes = has_ibpb ? MODES : 2;
    struct round round = {0};

    shuffle(order, modes);
    for (size_t i = 0; i < modes; i++) {
        /* The first block relearns what the mode before has undone, and shows how quiet it is. */
        round.sum += time_block(vcpu, order[i]);
        round.trips[order[i]] = time_block(vcpu, order[i]);
    }
    return round;
}

static int by_sum(const void *a, const void *b)
{
    return by_size(&((const struct round *)a)->sum, &((const struct round *)b)->sum);
}

/* What a mode adds to its control in the quiet rounds. With MODES as control, its round trip. */
static double quiet_figure(const struct round *sorted, enum mode mode, enum mode control)
{
    double values[QUIET_ROUNDS];

    for (size_t i = 0; i < QUIET_ROUNDS; i++)
        values[i] = sorted[i].trips[mode] - (control == MODES ? 0 : sorted[i].trips[control]);
    return middle_mean(values, QUIET_ROUNDS);
}

static void print_mode(const char *name, double plain, double cost)
{
    printf("%-8s %8.0f TSC cycles for each exit, of which it adds %.0f\n", name, plain + cost,
           cost);
}

int main(void)
{
    static struct round rounds[ROUNDS];
    bool has_ibpb = kernel_offers_ibpb();

    stay_on_this_cpu();
    struct vcpu vcpu = create_vm();
    for (size_t i = 0; i < ROUNDS; i++)
        rounds[i] = time_round(vcpu, has_ibpb);
    qsort(rounds, ROUNDS, sizeof(*rounds), by_sum);

    double plain = quiet_figure(rounds, NONE, MODES);
    print_mode("none", plain, 0);
    if (has_ibpb)
        print_mode("ibpb", plain, quiet_figure(rounds, IBPB, ASK));
    else
        puts("ibpb     has no figure, because the kernel lets no task ask for the barrier");
    print_mode("bhb-long", plain, quiet_figure(rounds, BHB_LONG, NONE));
    return 0;
}
