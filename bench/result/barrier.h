/* The barrier that the host's kernel issues by itself, as its vulnerability files tell it. */
#pragma once

#include "bench/result/result.h"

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
