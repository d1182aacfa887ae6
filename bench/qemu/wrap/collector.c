/*
 * Drains each thread's ring of events (bench/qemu/preload/shared.h).
 *
 * A thread's block mixes exit reasons, so a reason may have too few samples in it for a level. Its
 * samples then gather over several rounds, until both treatments of the pair have enough.
 */
#include <linux/kvm.h>

#include "bench/qemu/wrap/wrap.h"

struct gathered {
    uint32_t count;
    uint32_t judged;       /* samples whose block has ended */
    enum core_state state; /* of all those blocks together */
    uint32_t clock;
    uint32_t samples[CHANNEL_VMM + 1][BLOCK_EXITS];
};

enum round_kind { TRIP_ROUND, DIRECT_ROUND, ROUND_KINDS };

struct thread_data {
    uint64_t tail;
    bool has_last;
    struct preload_event last;
    struct gathered *gathered[PRELOAD_REASONS][ROUND_KINDS]; /* by side_of(); NULL until seen */
};

static enum round_kind kind_of(const struct preload_event *event)
{
    return event->marks & MARK_DIRECT ? DIRECT_ROUND : TRIP_ROUND;
}

static void set_level(struct block *block, enum channel channel, struct gathered *gathered,
                      uint32_t tsc_step)
{
    block_set(block, channel,
              (int64_t)block_level(gathered->samples[channel], gathered->count, tsc_step));
}

/* Each pair has two places: one for its treatment, and one for its control. */
static size_t side_of(const struct collector *collector, const struct preload_event *event)
{
    bool is_control = event->treatment != collector->pairs[event->pair].treatment;

    return 2 * (size_t)event->pair + (is_control ? 1 : 0);
}

static void hand_over(const struct collector *collector, size_t reason,
                      const struct preload_event *last, struct gathered *sides)
{
    struct pair pair = collector->pairs[last->pair];
    size_t count = pair.control == NO_TREATMENT || pair.control == pair.treatment ? 1 : 2;
    uint32_t tsc_step = collector->session->env.host.tsc_step;

    if (sides[0].count < LEAST_SAMPLES || sides[count - 1].count < LEAST_SAMPLES)
        return;
    for (size_t i = 0; i < count; i++) {
        struct block_plan plan = {.pair = last->pair,
                                  .treatment = i ? pair.control : pair.treatment,
                                  .direct = kind_of(last) == DIRECT_ROUND,
                                  .last = i == count - 1};
        struct block block = {
            .block_plan = plan, .state = sides[i].state, .samples = sides[i].count};
        set_level(&block, plan.direct ? CHANNEL_DIRECT : CHANNEL_TRIP, &sides[i], tsc_step);
        if (plan.direct)
            set_level(&block, CHANNEL_VMM, &sides[i], tsc_step);
        if (sides[i].clock)
            block_set(&block, CHANNEL_CLOCK, sides[i].clock);
        subject_add(collector->subject_of(collector->self, reason), &block,
                    sides[i].samples[CHANNEL_TRIP]);
        sides[i].count = 0;
        sides[i].judged = 0;
    }
}

static void end_round(const struct collector *collector, struct thread_data *thread)
{
    enum round_kind kind = kind_of(&thread->last);
    for (size_t reason = 0; reason < PRELOAD_REASONS; reason++)
        if (thread->gathered[reason][kind])
            hand_over(collector, reason, &thread->last,
                      thread->gathered[reason][kind] + 2 * (size_t)thread->last.pair);
}

static void end_block(const struct collector *collector, struct thread_data *thread,
                      const struct preload_event *next)
{
    const struct preload_event *last = &thread->last;
    enum core_state state = core_state_between(last->state, next->state);
    for (size_t reason = 0; reason < PRELOAD_REASONS; reason++) {
        struct gathered *treatments = thread->gathered[reason][kind_of(last)];
        struct gathered *own = treatments ? &treatments[side_of(collector, last)] : NULL;
        if (!own || own->judged == own->count)
            continue;
        own->state = own->judged ? core_state_between(own->state, state) : state;
        own->judged = own->count;
        own->clock = last->clock;
    }
}

static void count(const struct collector *collector, const struct preload_event *event,
                  struct counts counts)
{
    struct subject *subject = collector->subject_of(collector->self, event->reason);
    ledger_count(&subject->launch_data->ledger, event->treatment, counts);
}

/* The last event's sample, which ends where the next event begins. */
static void add_sample(struct collector *collector, struct thread_data *thread,
                       const struct preload_event *next)
{
    const struct preload_event *last = &thread->last;
    const cpu_set_t *peers = &collector->session->env.host.peers;
    if (last->marks & MARK_WARM_UP || last->position < BLOCK_WARM_UP || next->position == 0)
        return;
    bool our_type = last->cpu < CPU_SETSIZE && CPU_ISSET(last->cpu, peers);
    if (!our_type)
        collector->other_core_type++;
    if (!our_type || next->cpu != last->cpu || next->reason == KVM_EXIT_INTR) {
        count(collector, last, (struct counts){.dropped = 1});
        return;
    }
    struct gathered **treatments = &thread->gathered[last->reason][kind_of(last)];
    if (!*treatments)
        *treatments = allocate(2 * (size_t)collector->session->plan.count, sizeof(**treatments));
    struct gathered *own = &(*treatments)[side_of(collector, last)];
    if (own->count == BLOCK_EXITS)
        return;
    own->samples[CHANNEL_TRIP][own->count] =
        (uint32_t)LEAST(next->returned - last->returned, UINT32_MAX);
    own->samples[CHANNEL_DIRECT][own->count] = last->done - (uint32_t)last->returned;
    own->samples[CHANNEL_VMM][own->count] = next->entered - last->done;
    own->count++;
}

static void take_event(struct collector *collector, struct thread_data *thread,
                       const struct preload_event *event)
{
    count(collector, event, (struct counts){.iterations = 1});
    bool starts_block = thread->has_last && event->position == 0;
    if (thread->has_last)
        add_sample(collector, thread, event);
    if (starts_block)
        end_block(collector, thread, event);
    if (starts_block && thread->last.marks & MARK_LAST)
        end_round(collector, thread);
    thread->last = *event;
    thread->has_last = true;
}

static void drain_thread(struct collector *collector, struct thread_data *thread,
                         const struct preload_thread *slot)
{
    uint64_t end = __atomic_load_n(&slot->head, __ATOMIC_ACQUIRE);
    for (; thread->tail < end; thread->tail++) {
        struct preload_event event = slot->events[thread->tail % PRELOAD_EVENTS];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        uint64_t ahead = __atomic_load_n(&slot->head, __ATOMIC_ACQUIRE) - thread->tail;
        if (ahead >= PRELOAD_EVENTS || event.pair >= collector->session->plan.count ||
            collector->pairs[event.pair].treatment == NO_TREATMENT ||
            event.treatment >= collector->session->plan.treatment_count ||
            event.reason >= PRELOAD_REASONS) {
            thread->has_last = false;
            thread->tail = end;
            return;
        }
        take_event(collector, thread, &event);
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

void collector_clear(struct collector *collector)
{
    for (size_t t = 0; t < PRELOAD_THREADS && collector->threads[t]; t++) {
        for (size_t reason = 0; reason < PRELOAD_REASONS; reason++) {
            release(collector->threads[t]->gathered[reason][TRIP_ROUND]);
            release(collector->threads[t]->gathered[reason][DIRECT_ROUND]);
        }
        release(collector->threads[t]);
        collector->threads[t] = NULL;
    }
}
