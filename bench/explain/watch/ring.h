/* Every hit of a tracepoint on one CPU, through perf's ring buffer. */
#pragma once

#include "bench/measure/perf.h"

struct ring {
    int fd; /* readable when a good part of the buffer has filled */
    uint8_t *pages;
    uint64_t lost;
};

/* fields is the event's record, as its format file describes it. */
typedef void ring_visitor(void *self, pid_t pid, const uint8_t *fields, size_t size);

/* STATUS_USAGE if the CPU is offline. */
int ring_open(struct ring *ring, struct perf_event event, int cpu, struct error *error);
void ring_drain(struct ring *ring, ring_visitor *visit, void *self);
void ring_close(struct ring *ring);
