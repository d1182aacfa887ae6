/* What a default Linux kernel does about speculation around a VM exit that stays in the kernel. */
#pragma once

#include "guest/shared/cpu.h"

/* Either of its two sequences may be NULL, and so may both, for a bit that is left on. */
struct step {
    const char *name;
    const char *before_entry, *after_exit;
    uint32_t spec_ctrl, efer;
};

enum { MAX_STEPS = 12, MAX_OMITTED = 8 };

struct profile {
    uint32_t count, omitted_count;
    const struct step *steps[MAX_STEPS]; /* in the order in which they run */
    const char *omitted[MAX_OMITTED];    /* what Linux does there too, and we do not */
};

/*
 * A pure function. capabilities is ARCH_CAPABILITIES, or 0. It takes SMT as on, and microcode as
 * current.
 */
struct profile profile_for(const struct cpu *cpu, uint64_t capabilities);
