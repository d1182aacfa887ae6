/* perf events by perf's own names. Everything here only counts. */
#pragma once

#include "host-vmm/host/host.h"

struct perf_event {
    uint32_t type;
    uint64_t config;
    bool is_in_user_mode; /* count only there */
};

/* STATUS_USAGE for a name that means nothing; STATUS_UNAVAILABLE for one that this host lacks. */
int perf_find(const struct host *host, const char *name, struct perf_event *event);
/* Where a field lies in a tracepoint's record, which differs between kernels; or 0. */
size_t perf_field_offset(const struct host *host, const char *tracepoint, const char *field);
/* Counts in every mode on one thread (0 is this one) or on one CPU. The other is -1. */
int perf_open(struct perf_event event, pid_t thread, int cpu, int *fd);
/* Counts on a thread and all that it starts, perhaps from its next exec. Fails with -1. */
int perf_follow(struct perf_event event, pid_t thread, bool from_exec);
/* False if the event could not stay on the PMU. */
bool perf_read(int fd, uint64_t *count);
