/* How to ask a core for its top clock, as Linux's drivers do, in a way that can be undone. */
#pragma once

#include "lib/method/cpu.h"

struct msr_write {
    uint32_t index; /* 0: there is nothing to write */
    uint64_t value;
};

/* A pure function of its two sources. An absent MSR reads as 0. */
struct msr_write clock_request(const struct cpu *cpu, cpuid_source cpuid,
                               uint64_t (*read_msr)(uint32_t index));
