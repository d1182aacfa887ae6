/* Drains each thread's ring of events. The program can write that memory, so nothing is trusted. */
#include "bench/run/wrap/collector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What one thread has seen of one reason: the open block, and the open round. */
struct pending {
    uint32_t count, samples[SPANS][BLOCK_EXITS];
    double levels[SPANS][ARENA_SLOTS];
};

struct thread_data {
    uint64_t tail;
    bool has_last;
    struct preload_event last;
    struct pending *pending[PRELOAD_REASONS];
};

struct reason_data *collector_reason(struct collector *collector, size_t reason)
{
    if (!collector->reasons[reason]) {
        collector->reasons[reason] = allocate(1, sizeof(struct reason_data));
        for (size_t span = 0; span < SPANS; span++)
            rounds_open(&collector->reasons[reason]->rounds[span], collector->plan->cell_count);
    }
    return collector->reasons[reason];
}

static void clear_levels(struct pending *pending)
{
    for (size_t span = 0; span < SPANS; span++)
        for (size_t cell = 0; cell < ARENA_SLOTS; cell++)
            pending->levels[span][cell] = NAN;
}

static void close_block(struct collector *collector, struct thread_data *thread, bool ends_round)
{
    const struct preload_event *last = &thread->last;
    for (size_t reason = 0; reason < PRELOAD_REASONS; reason++) {
        struct pending *pending = thread->pending[reason];
        if (!pending)
            continue;
        struct reason_data *data = collector_reason(collector, reason);
        for (size_t span = last->direct ? SPAN_DIRECT : SPAN_TRIP;
             span < (last->direct ? SPANS : SPAN_DIRECT); span++) {
            double *levels = pending->levels[span];
            bool any = false;
            if (pending->count)
                levels[last->cell] = (double)block_level(pending->samples[span], pending->count,
                                                         collector->plan->setting.host.tsc_step) /
                                     100;
            for (size_t cell = 0; ends_round && cell < collector->plan->cell_count; cell++)
                any |= !isnan(levels[cell]);
            if (any)
                rounds_add(&data->rounds[span], levels);
        }
        if (!last->direct)
            histogram_add(&data->tallies[last->cell].histogram, pending->samples[SPAN_TRIP],
                          pending->count);
        pending->count = 0;
        if (ends_round)
            clear_levels(pending);
    }
}

/* The last event's sample, which ends where the next event begins. */
static void add_sample(struct collector *collector, struct thread_data *thread,
                       const struct preload_event *next)
{
    const struct preload_event *last = &thread->last;
    if (last->position < BLOCK_WARM_UP || next->position == 0)
        return;
    bool our_type =
        last->cpu < CPU_SETSIZE && CPU_ISSET(last->cpu, &collector->plan->setting.host.peers);
    collector->other_core_type += !our_type;
    if (!our_type || next->cpu != last->cpu || next->reason == KVM_EXIT_INTR) {
        collector_reason(collector, last->reason)->tallies[last->cell].dropped++;
        return;
    }
    struct pending *pending = thread->pending[last->reason];
    if (!pending)
        clear_levels(pending = thread->pending[last->reason] = allocate(1, sizeof(*pending)));
    if (pending->count == BLOCK_EXITS)
        return;
    pending->samples[SPAN_TRIP][pending->count] =
        (uint32_t)LEAST(next->returned - last->returned, UINT32_MAX);
    pending->samples[SPAN_DIRECT][pending->count] = last->done - (uint32_t)last->returned;
    pending->samples[SPAN_VMM][pending->count++] = next->entered - last->done;
}

static void drain_thread(struct collector *collector, struct thread_data *thread,
                         const struct preload_thread *slot)
{
    for (uint64_t end = __atomic_load_n(&slot->head, __ATOMIC_ACQUIRE); thread->tail < end;
         thread->tail++) {
        struct preload_event event = slot->events[thread->tail % PRELOAD_EVENTS];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        /* The thread never waits for us, so it may have overwritten what we have not read. */
        bool overrun =
            __atomic_load_n(&slot->head, __ATOMIC_ACQUIRE) - thread->tail >= PRELOAD_EVENTS;
        if (overrun || event.cell >= collector->plan->cell_count ||
            event.reason >= PRELOAD_REASONS) {
            close_block(collector, thread, true);
            thread->has_last = false;
            thread->tail = end;
            return;
        }
        if (thread->has_last)
            add_sample(collector, thread, &event);
        if (thread->has_last && event.position == 0)
            close_block(collector, thread, event.round != thread->last.round);
        thread->last = event;
        thread->has_last = true;
    }
}

void collector_drain(struct collector *collector, const struct preload *preload)
{
    for (size_t t = 0; t < preload_threads(preload); t++) {
        if (!collector->threads[t])
            collector->threads[t] = allocate(1, sizeof(struct thread_data));
        drain_thread(collector, collector->threads[t], &preload->shared->threads[t]);
    }
}

void collector_next_launch(struct collector *collector)
{
    for (size_t t = 0; t < PRELOAD_THREADS; t++) {
        for (size_t reason = 0; collector->threads[t] && reason < PRELOAD_REASONS; reason++)
            free(collector->threads[t]->pending[reason]);
        free(collector->threads[t]);
        collector->threads[t] = NULL;
    }
    for (size_t reason = 0; reason < PRELOAD_REASONS; reason++) {
        for (size_t span = 0; collector->reasons[reason] && span < SPANS; span++) {
            rounds_close(&collector->reasons[reason]->rounds[span]);
            rounds_open(&collector->reasons[reason]->rounds[span], collector->plan->cell_count);
        }
    }
}

void collector_close(struct collector *collector)
{
    collector_next_launch(collector);
    for (size_t reason = 0; reason < PRELOAD_REASONS; reason++) {
        for (size_t span = 0; collector->reasons[reason] && span < SPANS; span++)
            rounds_close(&collector->reasons[reason]->rounds[span]);
        free(collector->reasons[reason]);
    }
}
