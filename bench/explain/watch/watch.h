/*
 * Follows the VMs that are running. A source only reads, and reports each VM's count of userspace
 * exits so far; the watch command makes rates of those.
 */
#pragma once

#include <poll.h>

#include "bench/cli/command.h"
#include "bench/explain/rates/read.h"
#include "host-vmm/host/host.h"

enum { WATCHED_REASONS = 48 };

struct watched {
    const char *name, *source, *note;
    const char *trouble; /* why it cannot be counted, or NULL */
    pid_t pid;
    const char *wanted_as; /* the entry of options->pids that it was found under */
    uint32_t vcpus;
    bool has_count, ended, began_late, was_reset;
    uint64_t count;
    double time;
    /* Since the watch began: */
    uint64_t exits, reasons[WATCHED_REASONS];
    uint32_t steps;
    double timed_exits, seconds, squares, peak;
    struct side_count { /* for the counters after the first, of which only the mean is kept */
        double count, time, events, seconds;
    } sides[VM_COUNTERS];
    struct vcpu_list last_counts; /* of a source that counts each vCPU */
    double sums[VM_COUNTERS];
};

struct watch_options {
    struct texts pids; /* if any, only these processes and their descendants */
    struct texts sockets, domains;
    const char *source;
    bool names; /* read those that the VMs were started with, which may be private */
    double seconds;
    /* For another command: it shows nothing, counts system calls, and goes on without a source. */
    bool is_background;
};

struct watch {
    const struct watch_options *options;
    const struct host *host;
    struct texts skipped; /* the sockets of processes that were counted already */
    double timeout;       /* for an answer, in seconds */
    bool is_ending;       /* this sample is the last */
    LIST(struct watched *) vms;
    LIST(struct pollfd) wakers; /* readable when the last source's attend() is due */
};

struct watched *watched_new(struct watch *watch, const char *name, const char *source);
/* The VM's count at that time. One that has fallen was reset, and has counted from 0 since. */
void watched_count(struct watched *vm, uint64_t count, double time);
void watched_side_count(struct watched *vm, enum vm_counter counter, double count, double time);
/* Counts each vCPU by itself, so that one that comes or goes adds no exits. */
void watched_vcpus(struct watched *vm, const struct vcpu_list *vcpus, double time);
/* Whether a source other than that one, which may be NULL, counts the process already. */
bool watch_has(const struct watch *watch, pid_t pid, const char *source);
/* Its last count. When it ended is unknown, so this adds to its total and not to its rate. */
void watched_end(struct watched *vm, uint64_t count, double time);

/* A process opens each source at most once, so a source keeps its state in its file. */
struct count_source {
    const char *name;
    /* Takes the first counts. STATUS_UNAVAILABLE says what would make this source work. */
    int (*open)(struct watch *watch);
    void (*attend)(struct watch *watch); /* may be NULL */
    void (*sample)(struct watch *watch);
    void (*close)(void); /* also after a failure to open; may be NULL */
};

/* One file each. The first two find VMs themselves, and the others are given targets. */
extern const struct count_source debugfs_source, tracepoint_source, qmp_source, libvirt_source;

/* processes.c. "PID (PROGRAM)", or "NAME (PID)" if the watch reads names. */
const char *process_name(const struct watch *watch, pid_t pid);
pid_t process_of_thread(const struct host *host, pid_t thread);
/* A new VM; or NULL if the process is not wanted, or another source counts it. */
struct watched *watched_process(struct watch *watch, pid_t pid, const char *source);
uint32_t process_vcpus(const struct host *host, pid_t pid);

/* watcher.c. The session has read its host. Leaves a result of kind watch there. */
int watch_run(struct call *call, const struct watch_options *own);
