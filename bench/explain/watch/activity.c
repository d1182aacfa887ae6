/* Reads task switches from /proc, and counts system calls and faults by perf. */
#include "bench/explain/watch/activity.h"

#include <sys/sysinfo.h>

#include "bench/measure/perf.h"

static double switches_so_far(const struct host *host)
{
    SCOPED(bytes) text = {0};

    if (file_read(textf("%s/proc/stat", host->root), 4, &text, &(struct error){0}))
        return NAN;
    const char *line = strstr((const char *)text.data, "\nctxt ");
    return line ? strtod(line + strlen("\nctxt "), NULL) : NAN;
}

static struct descriptors count_on_each_cpu(const struct host *host, const char *name,
                                            bool is_in_user_mode)
{
    struct descriptors counters = {0};
    struct perf_event event;
    struct error ignored;

    if (perf_find(host, name, &event, &ignored))
        return counters;
    event.is_in_user_mode = is_in_user_mode;
    for (int cpu = 0, fd; cpu < get_nprocs_conf(); cpu++)
        if (!perf_open(event, -1, cpu, &fd, &ignored))
            PUSH(counters, fd);
    return counters;
}

static double finish_count(struct descriptors *counters)
{
    double sum = counters->count ? 0 : NAN;
    uint64_t count;

    EACH(fd, *counters) {
        sum += perf_read(fd, &count) ? (double)count : NAN;
        close(fd);
    }
    free(counters->items);
    return sum;
}

struct activity activity_start(const struct host *host, bool counts_entries)
{
    struct activity activity = {.host = host};

    if (counts_entries) {
        activity.calls = count_on_each_cpu(host, "raw_syscalls:sys_enter", false);
        activity.faults = count_on_each_cpu(host, "page-faults", true);
    }
    activity.switches = switches_so_far(host);
    activity.started = seconds_now();
    return activity;
}

void activity_finish(struct activity *activity, double *switches, double *faults, double *calls)
{
    double seconds = seconds_now() - activity->started;

    *switches = (switches_so_far(activity->host) - activity->switches) / seconds;
    *faults = finish_count(&activity->faults) / seconds;
    *calls = finish_count(&activity->calls) / seconds;
}
