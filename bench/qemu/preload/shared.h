/*
 * The memory that exitbench shares with its library inside another VMM. The library only applies
 * and records; all arithmetic happens outside, where it survives the VMM being killed.
 *
 * exitbench fills in the treatments before the program starts, and afterwards writes only the next
 * part of struct preload_shared. Each vCPU thread claims a slot, and is its only writer. For each
 * return of KVM_RUN it fills in the event at head, and then raises head with a release store. It
 * never waits. So a reader copies an event, reads head again, and throws the copy away if the ring
 * has lapped it. The program can write all of this memory, so a reader trusts none of it.
 */
#pragma once

#include <sys/types.h>

#include "host-vmm/mitigations/route.h"
#include "lib/method/core.h"

#define PRELOAD_VARIABLE "EXITBENCH_SHARED"

enum {
    PRELOAD_THREADS = 1024,
    PRELOAD_PLACEMENTS = 16, /* of the code; they take turns, since a thread may be in any */
    PRELOAD_EVENTS = 1 << 14,
    PRELOAD_REASONS = 48, /* KVM exit reasons; the last also takes any later ones */

    PRELOAD_SCHEDULED = -1, /* each thread follows a schedule of the treatments in play */
    PRELOAD_IDLE = -2,      /* nothing is applied or counted */
};

/* What the schedule said of an event's turn. */
enum { MARK_WARM_UP = 1 << 0, MARK_DIRECT = 1 << 1, MARK_LAST = 1 << 2 };

/* One return from KVM_RUN. */
struct preload_event {
    uint64_t returned;
    /* In a direct round, the low half of the TSC before this KVM_RUN and after the mitigation. */
    uint32_t entered, done;
    uint32_t clock; /* as core_clock() has it, read with the state; or 0 */
    uint16_t cpu;
    uint8_t pair, treatment, reason, position;
    uint8_t marks;
    uint8_t state; /* enum core_state, read before the block's first KVM_RUN */
};

struct preload_thread {
    _Alignas(4096) uint64_t head; /* events written so far; the ring overwrites old ones */
    pid_t id;
    int statistics; /* the program's descriptor of KVM's, if they are wanted; or negative */
    struct route routes[ARENA_SLOTS];
    /* Side by side: after an exit the TLB may be cold, and each further page shows in the cost. */
    struct {
        _Alignas(4096) uint64_t exits[ARENA_SLOTS];
        uint64_t runs[ARENA_SLOTS];
    } by_reason[PRELOAD_REASONS];
    struct preload_event events[PRELOAD_EVENTS];
};

enum preload_problem {
    PRELOAD_FINE,
    PRELOAD_NO_CODE,
    PRELOAD_NO_VCPU,
    PRELOAD_SHADOW_STACK,
    PRELOAD_OWN_PRCTL,
    PRELOAD_TOO_MANY_THREADS
};

struct preload_shared {
    uint8_t arenas[PRELOAD_PLACEMENTS][ARENA_SIZE];
    /* Set while the program runs: */
    _Alignas(64) volatile int32_t held; /* the treatment to apply, or one of the two values above */
    volatile uint32_t placement;        /* of a held treatment */
    volatile bool stopped;
    /* Set by the library: */
    _Alignas(64) uint32_t loads, thread_count;
    enum preload_problem problem;
    /* Set before the program starts: */
    uint64_t seed;
    uint32_t treatment_count, entries[PRELOAD_PLACEMENTS][ARENA_SLOTS];
    uint32_t pair_count;
    struct pair pairs[ARENA_SLOTS];
    bool reads_references; /* of the core's state and clock */
    enum core_probe core_probe;
    bool unbalanced, wants_statistics;
    struct route routes[ARENA_SLOTS];
    struct preload_thread threads[PRELOAD_THREADS];
};
