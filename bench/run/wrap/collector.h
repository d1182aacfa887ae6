/* Turns the library's events into blocks and rounds, apart for each exit reason. */
#pragma once

#include "bench/run/describe.h"
#include "bench/stats/rounds.h"
#include "host-vmm/preload/preload.h"

/* From one return of KVM_RUN to the next; the mitigation; and from its end to the next entry. */
enum span { SPAN_TRIP, SPAN_DIRECT, SPAN_VMM, SPANS };

struct reason_data {
    struct rounds rounds[SPANS];       /* of the current launch */
    struct tally tallies[ARENA_SLOTS]; /* of all launches */
};

struct collector {
    const struct plan *plan;
    struct reason_data *reasons[PRELOAD_REASONS]; /* NULL until seen */
    struct thread_data *threads[PRELOAD_THREADS];
    uint64_t other_core_type; /* samples left out */
};

struct reason_data *collector_reason(struct collector *collector, size_t reason);
void collector_drain(struct collector *collector, const struct preload *preload);

/* Forgets the threads and the rounds, and keeps the tallies. */
void collector_next_launch(struct collector *collector);
void collector_close(struct collector *collector);
