/* KVM's counts as QEMU and libvirt give them, and as bench/import reads them for the watch. */
#pragma once

#include "lib/base/base.h"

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
