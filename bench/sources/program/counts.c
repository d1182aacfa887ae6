/* Counts a program's events by tracepoints, or without the right to them, through /proc. */
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/sources/program/run.h"
#include "bench/tools/observe/perf.h"
#include "lib/base/child.h"
#include "lib/base/files.h"

enum { CPU_TIME = COUNTED_EVENTS, QUANTITIES }; /* in ns */

static const struct {
    unsigned quantity;
    const char *name;
    bool of_process; /* a command's resource usage has it already */
} sources[] = {
    {EVENT_SYSCALL, "raw_syscalls:sys_enter", false},
    {EVENT_INTERRUPT, "irq_vectors:local_timer_entry", false},
    {EVENT_INTERRUPT, "irq:irq_handler_entry", false},
    {EVENT_VM_EXIT, "kvm:kvm_exit", false},
    {EVENT_USER_EXIT, "kvm:kvm_userspace_exit", false},
    {EVENT_FAULT, "page-faults", true},
    {EVENT_SWITCH, "context-switches", true},
    {CPU_TIME, "task-clock", true},
};

struct counting {
    const struct host *host;
    struct program_counts *counts;
    bool is_process;
    LIST(int) fds[COUNT(sources)];
    bool is_missed[COUNT(sources)];
};

/* The rest of the line that starts with label, in a file of /proc; or "". */
static const char *proc_text(const char *path, const char *label)
{
    SCOPED_MEMORY struct bytes text = {0};
    const char *found =
        file_read(path, 1, &text, &(struct error){0}) ? NULL : strstr((char *)text.data, label);

    if (!found)
        return "";
    found += strlen(label);
    return textf("%.*s", (int)strcspn(found, "\n"), found);
}

static double proc_number(const char *path, const char *label)
{
    return strtod(or_else(proc_text(path, label), "nan"), NULL);
}

/* The kernel counts these system calls for everyone. An ended child's count for its parent. */
static double reads_and_writes(pid_t pid)
{
    const char *path = textf("/proc/%d/io", pid);

    return proc_number(path, "syscr:") + proc_number(path, "syscw:");
}

static void attach(void *self, pid_t thread)
{
    struct counting *counting = self;
    struct error error;

    for (size_t i = 0; i < COUNT(sources); i++) {
        struct perf_event event;
        int fd = -1;
        if (counting->is_missed[i] || (sources[i].of_process && !counting->is_process))
            continue;
        if (!perf_find(counting->host, sources[i].name, &event, &error))
            fd = perf_follow(event, thread, !counting->is_process);
        if (fd >= 0)
            PUSH(counting->fds[i], fd);
        else
            counting->is_missed[i] = errno != ESRCH;
    }
}

/* Adds what was counted to the quantities, which stay NAN where that was not everything. */
static void detach(struct counting *counting, double *quantities)
{
    for (size_t i = 0; i < COUNT(sources); i++) {
        SCOPED __typeof__(counting->fds[i]) fds = counting->fds[i];
        EACH(fd, fds) {
            uint64_t count;
            if (perf_read(fd, &count) && !counting->is_missed[i])
                quantities[sources[i].quantity] =
                    fmax(quantities[sources[i].quantity], 0) + (double)count;
            close(fd);
        }
    }
}

static void read_controls(void *self, pid_t pid)
{
    struct program_counts *counts = ((struct counting *)self)->counts;
    const char *path = textf("/proc/%d/status", pid);
    const char *bypass = proc_text(path, "Speculation_Store_Bypass:"),
               *branches = proc_text(path, "SpeculationIndirectBranch:");

    counts->uses[CONTROL_STORE_BYPASS] =
        flag_of(starts_with(bypass, "\tthread") && ends_with(bypass, "mitigated"));
    counts->uses[CONTROL_INDIRECT_BRANCH] =
        flag_of(starts_with(branches, "\tconditional") && ends_with(branches, "disabled"));
}

/* Takes each quantity from perf, or else from the fallback, of which some are only a part. */
static void conclude(struct program_counts *counts, const double *counted, const double *fallback,
                     uint32_t partial)
{
    counts->cpu_seconds = (isnan(counted[CPU_TIME]) ? fallback[CPU_TIME] : counted[CPU_TIME]) / 1e9;
    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++) {
        bool is_counted = isfinite(counted[event]);
        counts->events[event] = is_counted ? counted[event] : fallback[event];
        /* Interrupts between CPUs have tracepoints of their own, which are not counted. */
        bool is_partial = event == EVENT_INTERRUPT || (!is_counted && partial & BIT(event));
        if (is_partial && isfinite(counts->events[event]))
            PUSH(counts->at_least, event_names[event]);
    }
    /* A kernel with no KVM, or a user with no access to it, has no VM. */
    if (access("/dev/kvm", R_OK | W_OK) != 0 && isnan(counts->events[EVENT_VM_EXIT]) &&
        !(partial & BIT(EVENT_VM_EXIT)))
        counts->events[EVENT_VM_EXIT] = counts->events[EVENT_USER_EXIT] = 0;
    if (counts->events[EVENT_USER_EXIT] > counts->events[EVENT_VM_EXIT])
        counts->events[EVENT_VM_EXIT] = counts->events[EVENT_USER_EXIT];
}

static void set_unknown(double *quantities)
{
    for (size_t i = 0; i < QUANTITIES; i++)
        quantities[i] = NAN;
}

struct command_counting {
    struct counting counting; /* first, so that one pointer serves for both */
    double calls_before;
};

static void note_end(void *self, pid_t pid)
{
    read_controls(self, pid);
    ((struct command_counting *)self)->calls_before = reads_and_writes(getpid());
}

int count_command(const struct host *host, struct command_run *run, struct program_counts *counts,
                  struct error *error)
{
    enum { OWN_READS = 16 }; /* at most, of our own between the two readings */
    struct command_counting own = {.counting = {.host = host, .counts = counts}};
    double counted[QUANTITIES], fallback[QUANTITIES];

    set_unknown(counted);
    set_unknown(fallback);
    run->on_start = attach;
    run->on_end = note_end;
    run->self = &own;
    int status = command_run(run, error);
    fallback[EVENT_SYSCALL] = fmax(reads_and_writes(getpid()) - own.calls_before - OWN_READS, 0);
    detach(&own.counting, counted);
    fallback[EVENT_FAULT] = (double)(run->usage.ru_minflt + run->usage.ru_majflt);
    fallback[EVENT_SWITCH] = (double)(run->usage.ru_nvcsw + run->usage.ru_nivcsw);
    fallback[CPU_TIME] = 1e9 * cpu_seconds_of(&run->usage);
    counts->seconds = run->seconds;
    conclude(counts, counted, fallback,
             run->left_processes ? ON_SYSCALL | ON_FAULT | ON_SWITCH : ON_SYSCALL);
    return status;
}

/* Adds what /proc has for the process and those below it. If counting is given, it attaches too. */
static void add_tree(pid_t pid, double *sums, struct counting *counting)
{
    /* From the third field of stat: faults are 10 to 13, and clock ticks 14 to 17. */
    enum { FIRST_FIELD = 3, FAULTS = 10, TICKS = 14, END = 18 };
    SCOPED struct series threads = threads_of(pid), children = children_of(pid);
    const char *field = strrchr(proc_text(textf("/proc/%d/stat", pid), "("), ')');

    for (int number = FIRST_FIELD; field && number < END; number++) {
        field = strchr(field + 1, ' ');
        if (field && number >= TICKS)
            sums[CPU_TIME] += 1e9 * strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK);
        else if (field && number >= FAULTS)
            sums[EVENT_FAULT] += strtod(field, NULL);
    }
    sums[EVENT_SYSCALL] += fmax(reads_and_writes(pid), 0);
    EACH(thread, threads) {
        const char *path = textf("/proc/%d/task/%.0f/status", pid, thread);
        sums[EVENT_SWITCH] += fmax(proc_number(path, "\nvoluntary_ctxt_switches:") +
                                       proc_number(path, "nonvoluntary_ctxt_switches:"),
                                   0);
        if (counting)
            attach(counting, (pid_t)thread);
    }
    EACH(child, children) {
        if ((pid_t)child != getpid())
            add_tree((pid_t)child, sums, counting);
    }
}

int count_process(const struct host *host, pid_t pid, double seconds, struct program_counts *counts,
                  struct error *error)
{
    enum { POLL_MICROSECONDS = 50000 };
    struct counting counting = {.host = host, .counts = counts, .is_process = true};
    double counted[QUANTITIES], fallback[QUANTITIES], before[QUANTITIES] = {0},
                                                      after[QUANTITIES] = {0};
    const char *folder = textf("/proc/%d", pid);
    struct rlimit files;

    if (access(folder, F_OK) != 0)
        return FAIL(error, STATUS_USAGE,
                    "there is no process %d; give the id of one that is running", pid);
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    read_controls(&counting, pid);
    double start = seconds_now();
    add_tree(pid, before, &counting);
    while (seconds_now() < start + seconds && !interrupt_pending() && access(folder, F_OK) == 0)
        usleep(POLL_MICROSECONDS);
    add_tree(pid, after, NULL);
    counts->seconds = seconds_now() - start;

    set_unknown(counted);
    set_unknown(fallback);
    detach(&counting, counted);
    for (size_t i = 0; i < QUANTITIES; i++)
        if (after[i] > 0)
            fallback[i] = fmax(after[i] - before[i], 0);
    conclude(counts, counted, fallback, UINT32_MAX);
    if (interrupt_pending())
        return STATUS_INTERRUPTED;
    if (!(counts->cpu_seconds > 0))
        return FAIL(error, STATUS_FAILED,
                    "process %d was seen to use no CPU time, so there is nothing to price; try "
                    "while it is at work, or with a longer --time",
                    pid);
    return STATUS_OK;
}
