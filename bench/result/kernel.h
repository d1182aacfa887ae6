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
    RUNS_OTHER,          /* a mode of the CPU, or scattered fences */
    RUNS_UNKNOWN,
    KERNEL_ACTIONS
};

enum kernel_event {
    ON_USER_EXIT =
        1 << 0,          /* the first return to userspace after a VM exit, or the entry after it */
    ON_VM_EXIT = 1 << 1, /* every VM exit, or the entry that follows it */
    ON_SYSCALL = 1 << 2, /* every entry to the kernel, or the return from it */
    ON_SWITCH = 1 << 3,  /* a context switch */
    ON_BRANCH = 1 << 4,  /* the kernel's own indirect branches and returns */
    ON_DEVICE_VM = 1 << 5,   /* every entry to a guest that has an assigned device */
    ON_SOME_SWITCH = 1 << 6, /* a switch between processes, perhaps only those that ask for it */
    ON_ALL_WORK = 1 << 7,
    ON_AN_EXIT = ON_USER_EXIT | ON_VM_EXIT,
};

struct kernel_step {
    const char *file, *clause;
    enum kernel_action action;
    uint32_t events;
};

NAMED_LIST(kernel_steps, struct kernel_step);

/* A clause that the table lacks gives a RUNS_UNKNOWN with no events. The caller frees the list. */
struct kernel_steps kernel_steps_of(const struct properties *vulnerabilities);

/* The events on which the kernel runs each action. */
struct kernel_schedule {
    uint32_t events[KERNEL_ACTIONS];
};

struct kernel_schedule kernel_schedule_of(const struct properties *vulnerabilities);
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

struct kernel_barrier kernel_barrier_of(const struct properties *vulnerabilities);
/* Sets on_top_of in each row whose exits pay for that barrier. */
void mark_rows_with_kernel_barrier(struct result *result);
