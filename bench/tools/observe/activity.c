/* Reads task switches and faults from /proc, and counts system calls by their tracepoint. */
#include "bench/tools/observe/activity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "bench/tools/observe/perf.h"
#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

static double count_so_far(const struct host *host, const char *file, const char *label)
{
    SCOPED_MEMORY struct bytes text = {0};

    if (file_read(textf("%s/proc/%s", host->root, file), 4, &text, &(struct error){0}))
        return NAN;
    const char *line = strstr((const char *)text.data, label);
    return line ? strtod(line + strlen(label), NULL) : NAN;
}

struct activity activity_start(const struct host *host, bool counts_calls)
{
    struct activity activity = {.host = host};
    struct perf_event event;
    struct error ignored;

    counts_calls = counts_calls && !perf_find(host, "raw_syscalls:sys_enter", &event, &ignored);
    for (int cpu = 0, fd; counts_calls && cpu < get_nprocs_conf(); cpu++)
        if (!perf_open(event, -1, cpu, &fd, &ignored))
            PUSH(activity.counters, fd);
    activity.switches = count_so_far(host, "stat", "\nctxt ");
    activity.faults = count_so_far(host, "vmstat", "\npgfault ");
    activity.started = seconds_now();
    return activity;
}

void activity_finish(struct activity *activity, double *switches, double *faults, double *calls)
{
    double seconds = seconds_now() - activity->started;
    uint64_t count;

    *switches = (count_so_far(activity->host, "stat", "\nctxt ") - activity->switches) / seconds;
    *faults = (count_so_far(activity->host, "vmstat", "\npgfault ") - activity->faults) / seconds;
    *calls = activity->counters.count ? 0 : NAN;
    EACH(fd, activity->counters) {
        *calls += perf_read(fd, &count) ? (double)count / seconds : NAN;
        close(fd);
    }
    free(activity->counters.items);
}
