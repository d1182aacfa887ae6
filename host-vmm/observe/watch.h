/*
 * Follows the VMs that are running. A source only reads, and reports each VM's count of userspace
 * exits so far; the watch command makes rates of those.
 */
#pragma once

#include "host-vmm/base/list.h"
#include "host-vmm/base/text.h"
#include "host-vmm/host/host.h"
#include "host-vmm/observe/qmp_message.h"

enum { WATCHED_REASONS = 48 };

struct watched {
    const char *name, *source, *note;
    const char *trouble; /* why it cannot be counted, or NULL */
    pid_t pid;
    const char *wanted_as; /* the entry of watch->pids that it was found under */
    uint32_t vcpus;
    bool has_count, ended, began_late;
    uint64_t count;
    double time;
    /* Since the watch began: */
    uint64_t exits, reasons[WATCHED_REASONS];
    uint32_t resets, steps;
    double timed_exits, seconds, squares, peak;
};

struct watch {
    const struct host *host;
    struct texts pids; /* if any, only these processes and their descendants */
    double timeout;    /* for an answer, in seconds */
    LIST(struct watched *) vms;
    /* The parsers of what QEMU and virsh reply. */
    struct qmp_message (*qmp_parse)(const char *line);
    bool (*domstats_count)(const char *line, const char *name, uint64_t *count);
};

struct watched *watched_new(struct watch *watch, const char *name, const char *source);
/* The VM's count at that time. One that has fallen was reset, and has counted from 0 since. */
void watched_count(struct watched *vm, uint64_t count, double time);
/* Its last count. When it ended is unknown, so this adds to its total and not to its rate. */
void watched_end(struct watched *vm, uint64_t count, double time);

struct count_source {
    const struct count_source_type *type;
    void *self;
    LIST(int) wakers; /* descriptors that become readable when attend() is due */
};

struct count_source_type {
    const char *name;
    /* Takes the first counts. STATUS_UNAVAILABLE says what would make this source work. */
    int (*open)(struct count_source *source, struct watch *watch, const struct texts *targets,
                struct error *error);
    void (*attend)(struct count_source *source, struct watch *watch); /* may be NULL */
    void (*sample)(struct count_source *source, struct watch *watch);
    void (*close)(struct count_source *source); /* also after a failure to open */
};

/* One file each. The first two find VMs themselves, and the others are given targets. */
extern const struct count_source_type debugfs_source, tracepoint_source, qmp_source, libvirt_source;
