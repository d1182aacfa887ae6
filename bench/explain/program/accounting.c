/* Times empty entries to the kernel, and finds how much of them the kernel calls system time. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "bench/explain/program/counts.h"
#include "bench/measure/perf.h"

#define SHORT_SHARE 0.125 /* of the time, for each probe that needs no ticks */
#define READING_SECONDS 0.02
/* A shorter pause in a loop is a cache miss, and a longer one is another task's turn. */
#define SHORTEST_INTERRUPT 1e-6
#define LONGEST_INTERRUPT 200e-6

enum { BATCH = 256, PAGE = 4096 };

static void make_calls(void)
{
    for (int i = 0; i < BATCH; i++)
        syscall(SYS_getppid);
}

static void make_faults(void)
{
    static volatile char pages[BATCH][PAGE] __attribute__((aligned(PAGE)));

    madvise((void *)pages, sizeof(pages), MADV_DONTNEED);
    for (int i = 0; i < BATCH; i++)
        (void)pages[i][0];
}

static struct event_loop time_loop(void (*make_events)(void), double seconds)
{
    struct rusage before, after;
    double end = seconds_now() + seconds, events = 0;

    getrusage(RUSAGE_THREAD, &before);
    do {
        make_events();
        events += BATCH;
    } while (seconds_now() < end && !interrupt_pending());
    getrusage(RUSAGE_THREAD, &after);
    double spent = cpu_seconds_of(&after) - cpu_seconds_of(&before);
    return (struct event_loop){spent / events, spent,
                               seconds_of(after.ru_stime) - seconds_of(before.ru_stime)};
}

static double own_cpu_seconds(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return cpu_seconds_of(&usage);
}

static double interrupt_share(double seconds)
{
    double began = own_cpu_seconds();
    double last = seconds_now(), end = last + seconds, working = 0, interrupted = 0;

    while (last < end) {
        double pause = seconds_now() - last;
        last += pause;
        if (pause <= SHORTEST_INTERRUPT)
            working += pause;
        else if (pause <= LONGEST_INTERRUPT)
            interrupted += pause;
    }
    /* Another task's brief turn looks like an interrupt, but is no part of our CPU time. */
    interrupted = fmin(interrupted, fmax(own_cpu_seconds() - began - working, 0));
    return interrupted / (working + interrupted);
}

/* The median of pairs of readings, because the core's speed can change between any two. */
static double tracing_cost(const struct host *host, double seconds)
{
    double end = seconds_now() + seconds, median = 0;
    SCOPED(series) differences = {0};
    struct perf_event event;
    int fd;

    if (QUIETLY(perf_find(host, CALL_TRACEPOINT, &event)))
        return 0;
    do {
        double plain = time_loop(make_calls, READING_SECONDS).each;
        if (QUIETLY(perf_open(event, 0, -1, &fd)))
            return 0;
        PUSH(differences, time_loop(make_calls, READING_SECONDS).each - plain);
        close(fd);
    } while (seconds_now() < end && !interrupt_pending());
    robust_deviation(differences.items, differences.count, &median);
    return fmax(median, 0);
}

struct accounting accounting_probe(const struct host *host, bool was_traced, double seconds)
{
    struct accounting accounting = {0};
    double brief = SHORT_SHARE * seconds, end = seconds_now() + seconds;
    struct timespec tick;

    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    accounting.tick = (double)tick.tv_nsec / 1e9;
    if (was_traced)
        accounting.tracing = tracing_cost(host, seconds / 2);
    accounting.interrupt_share = interrupt_share(brief);
    accounting.fault = time_loop(make_faults, brief / 4).each;
    accounting.calls = time_loop(make_calls, fmax(end - seconds_now(), brief));
    return accounting;
}
