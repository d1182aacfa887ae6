/* What the host's kernel runs against speculation, and when, as its vulnerability files tell it. */
#pragma once

#include "bench/result/result.h"

enum kernel_action {
    RUNS_NOTHING,
    RUNS_IBPB,
    RUNS_BHB_LONG,
    RUNS_BHB_SHORT,
    RUNS_VERW,
    RUNS_L1D_FLUSH,
    RUNS_RSB_FILL,
    RUNS_RSB_ONE,
    RUNS_SPEC_CTRL,
    RUNS_THUNKS,
    RUNS_CR3,
    RUNS_SPEC_CTRL_SWAP, /* if the guest's value differs from the host's */
    RUNS_SSBD,
    RUNS_SLOW_GATHERS,
    RUNS_OTHER, /* a mode of the CPU, or scattered fences */
    RUNS_UNKNOWN,
    KERNEL_ACTIONS
};

/* The first few can be counted, and have their places in enum counted_event. */
enum kernel_event {
    ON_USER_EXIT = 1 << 0, /* the first return to userspace after a VM exit, or the next entry */
    ON_VM_EXIT = 1 << 1,   /* every VM exit, or the entry that follows it */
    ON_SYSCALL = 1 << 2,
    ON_SWITCH = 1 << 3, /* a context switch */
    ON_FAULT = 1 << 4,
    ON_INTERRUPT = 1 << 5,
    ON_BRANCH = 1 << 6,      /* the kernel's own indirect branches and returns */
    ON_DEVICE_VM = 1 << 7,   /* every entry to a guest that has an assigned device */
    ON_SOME_SWITCH = 1 << 8, /* a switch between processes, perhaps only those that ask for it */
    ON_VCPU_SWITCH = 1 << 9, /* a CPU changes to another vCPU */
    ON_SOME_EXIT = 1 << 10,  /* further VM exits, such as those for an interrupt or a reschedule */
    ON_FILTER = 1 << 11,     /* a seccomp filter is loaded into memory that held other code */
    ON_ALL_WORK = 1 << 12,
    ON_AN_EXIT = ON_USER_EXIT | ON_VM_EXIT,
    ON_ONLY_VMS = ON_AN_EXIT | ON_DEVICE_VM | ON_SOME_EXIT | ON_VCPU_SWITCH,
    ON_ENTRY = ON_SYSCALL | ON_FAULT | ON_INTERRUPT, /* to the kernel, or the return from it */
};

enum counted_event {
    EVENT_USER_EXIT,
    EVENT_VM_EXIT,
    EVENT_SYSCALL,
    EVENT_SWITCH,
    EVENT_FAULT,
    EVENT_INTERRUPT,
    COUNTED_EVENTS
};
extern name_list event_names; /* in results */

/* In a host's features: its kernel has the barrier for BPF, which no vulnerability file reports. */
#define BPF_BARRIER "BPF_IBPB"

#define OLD_MICROCODE "old_microcode" /* a vulnerability file that names no flaw */

struct kernel_step {
    const char *file, *clause;
    enum kernel_action action;
    uint32_t events;
    const char *name;        /* for people; the steps of one name are one fix */
    const char *boot_option; /* that turns it off, or NULL */
};

NAMED_LIST(kernel_steps, struct kernel_step);

/* A clause that the table lacks gives a RUNS_UNKNOWN with no events. */
struct kernel_steps kernel_steps_of(const struct host_record *host);

/* What a vulnerability file is about, in words: the flaw's name, and what its fix prevents. */
struct flaw {
    const char *file, *name, *boot_option, *prevents;
};
struct flaw flaw_of(const char *file);
/* What the flaw of that name for people is; or NULL. */
const char *flaw_in_words(const char *name);
/* The fixes of this host that stop under that boot option, in words. */
const char *removed_by(const struct host_record *host, const char *option);
/* Whether the kernel's text for a flaw calls any part of the host vulnerable. */
bool says_vulnerable(const char *text);
bool lacks_microcode(struct property file);
/* Before Linux 6.15 that also stops the barrier for VMSCAPE, whose own text does not change. */
bool says_ibpb_is_disabled(const struct host_record *host);

/* The events on which the kernel runs each action. */
struct kernel_schedule {
    uint32_t events[KERNEL_ACTIONS];
};

struct kernel_schedule kernel_schedule_of(const struct host_record *host);
/* What a built-in mitigation does, or RUNS_NOTHING; and the one to time for an action, or NULL. */
enum kernel_action action_of_mitigation(const char *name);
const char *mitigation_of_action(enum kernel_action action);
/* As in "system calls and VM exits". */
const char *events_in_words(uint32_t events);

/* Each covers the paths of the one before. */
enum barrier_reach {
    BARRIER_NOWHERE,
    BARRIER_TO_USERSPACE, /* after a real exit, on the way to the VMM */
    BARRIER_ON_VM_EXIT,
    BARRIER_ON_ENTRY, /* to the kernel, so even on a cancelled KVM_RUN */
};

struct kernel_barrier {
    enum barrier_reach reach;
    bool is_ibpb;
    const char *words;    /* NULL if there is none */
    const char *switches; /* the boot options that remove it */
};

struct kernel_barrier kernel_barrier_of(const struct host_record *host);
/* Sets on_top_of in each row whose exits pay for that barrier. */
void mark_rows_with_kernel_barrier(struct result *result);
