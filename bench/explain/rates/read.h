/* Reads the rates of exits that other tools have counted. */
#pragma once

#include "bench/result/result.h"

/* How often a VM exits to userspace, from whatever counted it. */
struct exit_rate {
    const char *vm; /* NULL if it is the sum of all that the source saw */
    struct interval mean;
    double peak, seconds, vcpus; /* each 0 if unknown */
    double all_exits, reloads;   /* a second, as enum vm_counter has them; each 0 if unknown */
    bool is_total;               /* of all exits, because it did not count those to userspace */
    double presence;             /* the part of its watch for which the VM ran; 0 for all of it */
    const char *reason;          /* that of most of its exits, or NULL */
    const char *caveat;
    const struct result *origin; /* the watch or wrap that it is from, or NULL */
};

NAMED_LIST(exit_rates, struct exit_rate);

/*
 * Appends the exit rates that a file holds. If it holds saved results instead, they go to records.
 * seconds is the time that the file covers, for one that does not say; or 0.
 */
int rates_read(const char *path, double seconds, struct exit_rates *rates, struct results *records);
int rates_parse(struct bytes *text, double seconds, struct exit_rates *rates,
                struct results *records);

/* KVM's counts, as QEMU and libvirt give them to a watch. */
enum vm_counter {
    COUNT_RETURNS, /* of KVM_RUN, which are the exits to userspace */
    COUNT_EXITS,   /* of all kinds */
    COUNT_RELOADS, /* returns, and also the times that the vCPU gave up its CPU */
    VM_COUNTERS
};

#define VM_COUNTER_NAMES ((const char *const[]){"fpu_reload", "exits", "host_state_reload"})

struct vcpu_counts {
    const char *id;             /* interned */
    double counts[VM_COUNTERS]; /* NAN where it has none */
};

NAMED_LIST(vcpu_list, struct vcpu_counts);

struct qmp_message {
    enum { QMP_FOREIGN, QMP_GREETING, QMP_EVENT, QMP_ANSWER, QMP_ERROR } kind;
    const char *problem;
};

/* qmp.c and domstats.c. Each appends the vCPUs that have a count of returns. */
struct qmp_message qmp_parse(const char *line, struct vcpu_list *vcpus);
void domstats_parse(char *text, struct vcpu_list *vcpus);
