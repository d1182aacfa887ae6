/*
 * What state the core is in, from two reference loops that need no counter and no privilege.
 *
 * The latency reference is a chain of multiplies, and gives the clock. The throughput reference is
 * bound by the store queue, which a core splits in half whenever its other thread is awake, however
 * little that thread does. It is sized to overlap its passes with a whole queue and not with half.
 * Each loop is run once unmeasured first, so that no mitigation before it can change the reading.
 */
#pragma once

#include "lib/method/block.h"
#include "lib/method/cpu.h"

enum {
    MULTIPLIES_A_PASS = 20,
    CLOCK_CYCLES = 3000, /* the core cycles that core_clock() stands for */
};

enum core_probe {
    CORE_PROBE_NONE,
    CORE_PROBE_NEEDLESS, /* the core has no other thread */
    CORE_PROBE_NARROW,   /* for a store queue of 42 to 72 entries */
    CORE_PROBE_WIDE,     /* for one of 104 or 112 */
};

/* TSC cycles for CLOCK_CYCLES, in hundredths. Vary dither, so that a coarse TSC averages out. */
int64_t core_clock(uint32_t dither);
/* These two use SSE, so they are not for the boot image. STATE_ALL means unknown. */
enum core_state core_state_now(enum core_probe probe);
enum core_probe core_probe_for(const struct cpu *cpu);

/* The state of a block, from the readings before and after it. */
static inline enum core_state core_state_between(enum core_state before, enum core_state after)
{
    if (before == STATE_ALL || after == STATE_ALL)
        return STATE_ALL;
    return before == STATE_ALONE && after == STATE_ALONE ? STATE_ALONE : STATE_SHARED;
}
