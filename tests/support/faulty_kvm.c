/* Linked into vmm-faulty in place of ioctl(): a KVM with the bug that $FAULT names. */
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/sockios.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "bench/measure/launches.h"
#include "host-vmm/sites/testbed.h"
#include "lib/method/cpu.h"

int __real_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument);

static uint64_t guest_spec_ctrl(int vcpu, unsigned long request, uint64_t value)
{
    struct {
        uint32_t count, padding;
        struct kvm_msr_entry entry;
    } msrs = {1, 0, {.index = MSR_SPEC_CTRL, .data = value}};
    __real_ioctl(vcpu, request, &msrs);
    return msrs.entry.data;
}

/* This writes the real MSR, so it refuses to run outside the lab. */
static void leave_guest_value_in_host(uint64_t value)
{
    struct cpu cpu;
    char path[32];
    cpu_describe(&cpu, cpuid_native, NULL);
    if (!getenv("EXITBENCH_LAB") || !cpu_is_emulated(&cpu))
        abort();
    snprintf(path, sizeof(path), "/dev/cpu/%d/msr", sched_getcpu());
    int fd = open(path, O_WRONLY);
    if (pwrite(fd, &value, sizeof(value), MSR_SPEC_CTRL) != sizeof(value))
        abort();
    close(fd);
}

static bool at_measured_port(int vcpu)
{
    struct kvm_run *run = mmap(NULL, 4096, PROT_READ, MAP_SHARED, vcpu, 0);
    bool found = run->exit_reason == KVM_EXIT_IO && run->io.port == ABI_USER_PORT;
    munmap(run, 4096);
    return found;
}

uint32_t __real_testbed_run_loop(struct testbed *testbed, struct block_plan block_plan,
                                 struct stamp *stamps, uint64_t *runs);
uint32_t __wrap_testbed_run_loop(struct testbed *testbed, struct block_plan block_plan,
                                 struct stamp *stamps, uint64_t *runs);

static void ignore(int number)
{
    (void)number;
}

/* The hot loop makes its own system calls, so its faults come in from here. */
uint32_t __wrap_testbed_run_loop(struct testbed *testbed, struct block_plan block_plan,
                                 struct stamp *stamps, uint64_t *runs)
{
    const uint32_t inl = KVM_EXIT_IO_IN | 4 << 8 | ABI_USER_PORT << 16;
    const struct hot_loop *loop = &testbed->loop;
    static int blocks;
    const char *fault = getenv("FAULT");
    blocks++;
    /* The trial of an exit has only four blocks. */
    if (fault && blocks == 6 && strcmp(fault, "lose-streamed-exit") == 0)
        __real_ioctl(loop->block.vcpu, KVM_RUN, NULL);
    if (fault && strcmp(fault, "inl-hangs") == 0 && loop->block.shape.key_value == inl)
        pause();
    if (fault && blocks == 1 && strcmp(fault, "interrupt") == 0) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    }
    return __real_testbed_run_loop(testbed, block_plan, stamps, runs);
}

struct schedule __real_launch_begin(struct launch *, uint32_t, bool);
struct schedule __wrap_launch_begin(struct launch *, uint32_t, bool);

/* Counts need no statistics, so with $BRIEF a placement has its fewest rounds. */
struct schedule __wrap_launch_begin(struct launch *launch, uint32_t rounds, bool has_direct)
{
    return __real_launch_begin(launch, getenv("BRIEF") ? LEAST_ROUNDS : rounds, has_direct);
}

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
    static int exits;
    const char *fault = getenv("FAULT");
    if (request == SIOCSIFFLAGS && fault && strcmp(fault, "no-capabilities") == 0)
        return -1;
    int result = __real_ioctl(fd, request, argument);
    if (request != KVM_RUN || result != 0 || !fault)
        return result;
    if (strcmp(fault, "lose-exit") == 0)
        return at_measured_port(fd) && ++exits == 200 ? __real_ioctl(fd, request, argument)
                                                      : result;
    uint64_t value = guest_spec_ctrl(fd, KVM_GET_MSRS, 0);
    if (strcmp(fault, "guest-loses-stibp") == 0 && value & SPEC_CTRL_STIBP)
        guest_spec_ctrl(fd, KVM_SET_MSRS, value & ~(uint64_t)SPEC_CTRL_STIBP);
    if (strcmp(fault, "host-keeps-ssbd") == 0 && value & SPEC_CTRL_SSBD)
        leave_guest_value_in_host(value);
    return result;
}
