/* Counts a program's events by perf, or without the right to that, through /proc. */
#include "bench/explain/program/counts.h"

#include <poll.h>

#include "bench/compare/turns/proc.h"
#include "bench/compare/turns/work.h"
#include "bench/measure/perf.h"

/* Two accounts of one CPU time agree if the lower is within this share and these seconds. */
#define AGREEING_SHARE 0.75
#define AGREEING_SECONDS 0.02
#define POLL_SECONDS 0.05

enum {
    CPU_NANOSECONDS = COUNTED_EVENTS,
    QUANTITIES,
    FAULTS_OF_A_PROCESS = 10, /* at least */
    OWN_READS = 16,           /* at most, of our own between two readings */
    POLLS_A_READING = 20,     /* we spend at most one part in so many on reading /proc */
};

static const struct {
    unsigned quantity;
    const char *name;
} sources[] = {
    {EVENT_SYSCALL, CALL_TRACEPOINT},
    {EVENT_INTERRUPT, "irq_vectors:local_timer_entry"},
    {EVENT_INTERRUPT, "irq:irq_handler_entry"},
    {EVENT_VM_EXIT, "kvm:kvm_exit"},
    {EVENT_USER_EXIT, "kvm:kvm_userspace_exit"},
    {EVENT_FAULT, "page-faults"},
    {CPU_NANOSECONDS, "task-clock"},
};

struct counter {
    struct perf_event event;
    bool is_missed;
    struct descriptors fds;
};

/* What anyone may know of a program. */
struct account {
    struct cpu_account time;
    double reads, writes, faults, switches;
};

struct counting {
    struct program_counts *counts;
    bool is_command;
    struct counter counters[COUNT(sources)];
    double forks_before; /* on the whole machine */
    struct account before, after;
};

static double forks_so_far(void)
{
    return proc_number("/proc/stat", "processes ");
}

static void find_counters(struct counting *counting, const struct host *host)
{
    for (size_t i = 0; i < COUNT(sources); i++) {
        struct counter *counter = &counting->counters[i];
        counter->is_missed = QUIETLY(perf_find(host, sources[i].name, &counter->event));
        counter->event.is_in_user_mode = sources[i].quantity == EVENT_FAULT;
    }
    counting->forks_before = forks_so_far();
}

static void attach(void *self, pid_t thread)
{
    struct counting *counting = self;

    for (size_t i = 0; i < COUNT(sources); i++) {
        struct counter *counter = &counting->counters[i];
        if (counter->is_missed)
            continue;
        int fd = perf_follow(counter->event, thread, counting->is_command);
        if (fd >= 0)
            PUSH(counter->fds, fd);
        else
            counter->is_missed = errno != ESRCH;
    }
}

/* A quantity is NAN if perf could not count it. */
static void detach(struct counting *counting, double *quantities)
{
    for (size_t i = 0; i < QUANTITIES; i++)
        quantities[i] = NAN;
    for (size_t i = 0; i < COUNT(sources); i++) {
        SCOPED(descriptors) fds = counting->counters[i].fds;
        double *sum = &quantities[sources[i].quantity];
        EACH(fd, fds) {
            uint64_t count;
            if (perf_read(fd, &count) && !counting->counters[i].is_missed)
                *sum = or_zero(*sum) + (double)count;
            close(fd);
        }
    }
}

static void read_controls(struct program_counts *counts, pid_t pid)
{
    const char *path = textf("/proc/%d/status", pid);
    const char *bypass = proc_text(path, "Speculation_Store_Bypass:");
    const char *branches = proc_text(path, "SpeculationIndirectBranch:");

    counts->uses[CONTROL_STORE_BYPASS] =
        flag_of(starts_with(bypass, "\tthread") && ends_with(bypass, "mitigated"));
    counts->uses[CONTROL_INDIRECT_BRANCH] =
        flag_of(starts_with(branches, "\tconditional") && ends_with(branches, "disabled"));
}

/* An ended child's reads and writes count for its parent. */
static void add_reads_and_writes(struct account *account, pid_t pid)
{
    const char *path = textf("/proc/%d/io", pid);

    account->reads += proc_number(path, "syscr:");
    account->writes += proc_number(path, "syscw:");
}

static bool is_well_below(double seconds, double others)
{
    return seconds < AGREEING_SHARE * others - AGREEING_SECONDS;
}

static void take_time(const struct counting *counting, double clocked)
{
    struct program_counts *counts = counting->counts;
    const struct cpu_account *before = &counting->before.time, *after = &counting->after.time;

    counts->cpu_seconds = fmax(after->whole - before->whole, 0);
    counts->system_seconds = fmax(after->system - before->system, 0);
    counts->unsorted_seconds = fmax(after->guest - before->guest, 0);
    /* The kernel's account lacks the children that nobody waited for. */
    if (is_well_below(counts->cpu_seconds, clocked) || (counts->cpu_seconds == 0 && clocked > 0)) {
        counts->unsorted_seconds += clocked - counts->cpu_seconds;
        counts->cpu_seconds = clocked;
    }
}

static void conclude(struct counting *counting)
{
    struct program_counts *counts = counting->counts;
    const struct account *before = &counting->before, *after = &counting->after;
    double counted[QUANTITIES], *events = counts->events;
    /* A call such as sendfile is both a read and a write. */
    double calls = fmax(fmax(after->reads - before->reads, after->writes - before->writes), 0);
    double faults = fmax(after->faults - before->faults, 0);

    detach(counting, counted);
    double clocked = counted[CPU_NANOSECONDS] / 1e9;
    take_time(counting, clocked);
    /* A program that changes its credentials loses its counters. */
    bool has_escaped = counts->goes_on || calls > counted[EVENT_SYSCALL] ||
                       is_well_below(clocked, counts->cpu_seconds);
    counts->traced_calls = or_zero(counted[EVENT_SYSCALL]);
    counts->new_processes =
        fmin(forks_so_far() - counting->forks_before, faults / FAULTS_OF_A_PROCESS);
    memcpy(events, counted, sizeof(counts->events));
    events[EVENT_SYSCALL] = fmax(counted[EVENT_SYSCALL], calls);
    events[EVENT_SWITCH] = fmax(after->switches - before->switches, 0);
    /* The kernel's count includes the pages that it filled by itself. */
    if (isnan(counted[EVENT_FAULT])) {
        events[EVENT_FAULT] = faults;
        PUSH(counts->approximate, event_names[EVENT_FAULT]);
    }
    if (isnan(events[EVENT_VM_EXIT]) && after->time.guest == 0)
        events[EVENT_VM_EXIT] = events[EVENT_USER_EXIT] = 0;
    if (events[EVENT_USER_EXIT] > events[EVENT_VM_EXIT])
        events[EVENT_VM_EXIT] = events[EVENT_USER_EXIT];

    /* Interrupts between CPUs are not counted, nor are the switches of threads that have ended. */
    uint32_t partial = has_escaped ? UINT32_MAX : ON_INTERRUPT;
    partial |= isnan(counted[EVENT_SYSCALL]) ? ON_SYSCALL : 0;
    partial |= counting->is_command ? 0 : ON_SWITCH;
    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++)
        if (partial & BIT(event) && isfinite(events[event]) &&
            !texts_have(&counts->approximate, event_names[event]))
            PUSH(counts->at_least, event_names[event]);
}

static void note_end(void *self, pid_t pid)
{
    struct counting *counting = self;

    read_controls(counting->counts, pid);
    counting->after.time.guest = process_state_of(pid).time.guest;
    add_reads_and_writes(&counting->before, getpid());
    counting->before.reads += OWN_READS;
}

int count_command(const struct host *host, struct command_run *run, struct program_counts *counts)
{
    struct counting counting = {.counts = counts, .is_command = true};
    struct account *after = &counting.after;

    find_counters(&counting, host);
    run->on_start = attach;
    run->on_end = note_end;
    run->self = &counting;
    int status = command_run(run);
    add_reads_and_writes(after, getpid());
    after->faults = timing_of(run).faults;
    after->switches = (double)(run->usage.ru_nvcsw + run->usage.ru_nivcsw);
    after->time.whole = cpu_seconds_of(&run->usage);
    after->time.system = seconds_of(run->usage.ru_stime);
    counts->seconds = run->seconds;
    /* After a failure or an interrupt they were ended, and so are counted. */
    counts->goes_on = run->left_processes && !status;
    conclude(&counting);
    return status;
}

/* False if the process has ended. If counting is given, its counters are attached too. */
static bool read_tree(pid_t root, struct account *account, struct counting *counting)
{
    SCOPED(process_states) tree = process_tree(root);

    EACH(process, tree) {
        SCOPED(texts) threads = threads_of(process.pid);
        account->time.whole += process.time.whole;
        account->time.system += process.time.system;
        account->time.guest += process.time.guest;
        account->faults += process.faults;
        EACH(thread, threads) {
            const char *path = textf("/proc/%d/task/%s/status", process.pid, thread);
            /* The first label ends the second too, whose line comes later. */
            account->switches += proc_number(path, "voluntary_ctxt_switches:");
            account->switches += proc_number(path, "nonvoluntary_ctxt_switches:");
            if (counting)
                attach(counting, (pid_t)strtol(thread, NULL, 10));
        }
        /* After the attaching, so that perf never sees fewer calls than these. */
        add_reads_and_writes(account, process.pid);
    }
    struct process_state now = process_state_of(root);
    return now.pid && !(now.has_ended && tree.count == 1);
}

int count_process(const struct host *host, pid_t pid, double seconds, struct program_counts *counts)
{
    struct counting counting = {.counts = counts};
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    find_counters(&counting, host);
    read_controls(counts, pid);
    double start = seconds_now();
    bool is_running = read_tree(pid, &counting.before, &counting);
    if (!is_running) {
        conclude(&counting);
        return REFUSE("there is no process %d; give the id of one that is running", pid);
    }
    double now = seconds_now(), reading = now - start;
    /* It is read again and again, because nothing can be read once it has ended. */
    counting.after = counting.before;
    do {
        struct account latest = {0};
        double pause = fmin(fmax(POLL_SECONDS, POLLS_A_READING * reading), start + seconds - now);
        poll(NULL, 0, (int)ceil(1e3 * fmax(pause, POLL_SECONDS)));
        double began = seconds_now();
        is_running = read_tree(pid, &latest, NULL);
        now = seconds_now();
        reading = now - began;
        if (is_running)
            counting.after = latest;
    } while (is_running && now < start + seconds && !interrupt_pending());
    counts->seconds = now - start;
    counts->has_ended = !is_running;
    conclude(&counting);
    if (interrupt_pending())
        return STATUS_INTERRUPTED;
    if (counts->cpu_seconds > 0)
        return STATUS_OK;
    return FAILED("process %d %s, so there is nothing to price; try %s", pid,
                  is_running ? "was seen to use no CPU time" : "ended at once",
                  is_running ? "while it is at work, or with a longer --time"
                             : "explain -- COMMAND");
}
