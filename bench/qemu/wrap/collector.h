/* Turns the library's events into blocks and rounds, apart for each exit reason. */
#pragma once

#include "bench/measure/subject.h"
#include "bench/qemu/preload/preload.h"

struct collector {
    const struct session *session;
    const struct pair *pairs;
    /* Gives the reason's subject, which it makes when first asked. */
    struct subject *(*subject_of)(void *self, size_t reason);
    void *self;

    struct thread_data *threads[PRELOAD_THREADS];
    uint64_t other_core_type; /* samples left out */
};

void collector_drain(struct collector *collector, const struct preload *preload);
/* Forgets the threads, whose slots the next launch uses again. */
void collector_clear(struct collector *collector);
