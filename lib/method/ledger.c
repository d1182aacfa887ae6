/* Turns stamps into blocks, and blocks into a launch's figures. The guest has only integers. */
#include "lib/method/ledger.h"

#include "lib/method/core.h"
#include "lib/method/estimate.h"

uint32_t block_samples(const struct stamp *stamps, bool direct, uint32_t *samples)
{
    uint32_t count = 0;
    for (uint32_t i = BLOCK_WARM_UP; i < BLOCK_EXITS; i++) {
        const struct stamp *now = &stamps[i], *before = now - 1;
        if (!now->interrupted && now->cpu == before->cpu)
            samples[count++] = direct ? now->done - now->at : now->at - before->at;
    }
    return count;
}

void sort_samples(uint32_t *samples, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        uint32_t value = samples[i], j = i;
        for (; j > 0 && samples[j - 1] > value; j--)
            samples[j] = samples[j - 1];
        samples[j] = value;
    }
}

uint64_t block_level(uint32_t *samples, uint32_t count, uint32_t tsc_step)
{
    sort_samples(samples, count);
    uint32_t first = count / 4, last = count - 1 - first;
    uint32_t lower = samples[first], upper = samples[last];
    /* A step that is not a whole number of cycles shows as two neighbouring values. */
    uint32_t margin = tsc_step + tsc_step / 2;
    while (first > 0 && lower - samples[first - 1] <= margin)
        first--;
    while (last + 1 < count && samples[last + 1] - upper <= margin)
        last++;
    uint64_t sum = 0;
    for (uint32_t i = first; i <= last; i++)
        sum += samples[i];
    return sum * HUNDREDTHS / (last - first + 1ULL);
}

void block_add_stamps(struct block *block, const struct stamp *stamps, uint32_t tsc_step,
                      uint32_t *samples)
{
    block->samples = block_samples(stamps, block->block_plan.direct, samples);
    if (block->samples)
        block_set(block, block->block_plan.direct ? CHANNEL_DIRECT : CHANNEL_TRIP,
                  (int64_t)block_level(samples, block->samples, tsc_step));
}

uint32_t tsc_step_measure(void)
{
    enum { READINGS = 400 };
    uint32_t spans[READINGS], gaps = 0;
    for (uint32_t i = 0; i < READINGS; i++) {
        uint64_t start = fenced_tsc();
        for (uint32_t spin = 0; spin < i; spin++)
            __asm__ volatile("");
        spans[i] = (uint32_t)(fenced_tsc() - start);
    }
    sort_samples(spans, READINGS);
    /* The slowest quarter is too sparse to show the step. */
    for (uint32_t i = 0; i < READINGS * 3 / 4; i++)
        if (spans[i + 1] != spans[i])
            spans[gaps++] = spans[i + 1] - spans[i];
    sort_samples(spans, gaps);
    return gaps ? spans[gaps * 2 / 3] : 1;
}

struct column_head {
    uint64_t rounds;
    int64_t pending_sum; /* of rounds that do not yet make up a value */
    uint32_t pending, count;
    uint32_t halvings; /* each value stands for 2^halvings rounds */
};

static size_t column_count(struct ledger_shape shape)
{
    return (size_t)shape.pair_count * shape.channels * FORMS * STATES;
}

static size_t column_of(const struct ledger *ledger, struct ledger_query query)
{
    size_t line = (size_t)query.pair * ledger->shape.channels + query.channel;
    return (line * FORMS + query.form) * STATES + query.state;
}

size_t ledger_room(struct ledger_shape shape)
{
    size_t columns = column_count(shape);
    /* The last column is where a figure is sorted. */
    return columns * sizeof(struct column_head) + (columns + 1) * shape.capacity * sizeof(int64_t);
}

void ledger_open(struct ledger *ledger, struct ledger_shape shape, const struct pair *pairs,
                 void *room)
{
    ledger->shape = shape;
    __builtin_memcpy(ledger->pairs, pairs, shape.pair_count * sizeof(*pairs));
    ledger->heads = room;
    ledger->values = (int64_t *)(ledger->heads + column_count(shape));
    ledger_clear(ledger);
}

void ledger_clear(struct ledger *ledger)
{
    __builtin_memset(ledger->heads, 0, column_count(ledger->shape) * sizeof(*ledger->heads));
    __builtin_memset(ledger->counts, 0, sizeof(ledger->counts));
    ledger->own.present = 0;
    ledger->control.present = 0;
}

static void column_add(struct ledger *ledger, size_t column, int64_t value)
{
    struct column_head *head = &ledger->heads[column];
    int64_t *values = ledger->values + column * ledger->shape.capacity;
    head->rounds++;
    head->pending++;
    head->pending_sum += value;
    if (head->pending < BIT(head->halvings))
        return;
    values[head->count++] = head->pending_sum / head->pending;
    head->pending = 0;
    head->pending_sum = 0;
    if (head->count < ledger->shape.capacity)
        return;
    head->count /= 2;
    head->halvings++;
    for (size_t i = 0; i < head->count; i++)
        values[i] = (values[2 * i] + values[2 * i + 1]) / 2;
}

static void enter(struct ledger *ledger, struct ledger_query place, enum core_state state,
                  int64_t value)
{
    place.state = STATE_ALL;
    column_add(ledger, column_of(ledger, place), value);
    place.state = state;
    if (state != STATE_ALL)
        column_add(ledger, column_of(ledger, place), value);
}

static void settle_pair(struct ledger *ledger, uint32_t pair)
{
    bool has_control = ledger->pairs[pair].control != NO_TREATMENT;
    const struct block *own = &ledger->own, *control = has_control ? &ledger->control : own;
    /* By the references alone. Nothing that was measured has a say in which rounds count. */
    enum core_state state = core_state_between(own->state, control->state);
    for (enum channel channel = 0; channel < ledger->shape.channels; channel++) {
        struct ledger_query place = {.pair = pair, .channel = channel, .form = FORM_LEVEL};
        if (!(own->present & control->present & BIT(channel)))
            continue;
        enter(ledger, place, state, own->levels[channel]);
        place.form = FORM_CHANGE;
        if (has_control)
            enter(ledger, place, state, own->levels[channel] - control->levels[channel]);
    }
}

void ledger_add(struct ledger *ledger, const struct block *block)
{
    struct block_plan plan = block->block_plan;
    bool counts = !plan.warm_up && block->samples >= LEAST_SAMPLES;

    if (counts && plan.treatment == ledger->pairs[plan.pair].treatment)
        ledger->own = *block;
    if (counts && plan.treatment == ledger->pairs[plan.pair].control)
        ledger->control = *block;
    if (!plan.last)
        return;
    settle_pair(ledger, plan.pair);
    ledger->own.present = 0;
    ledger->control.present = 0;
}

void counts_add(struct counts *sum, struct counts more)
{
    sum->planned += more.planned;
    sum->iterations += more.iterations;
    sum->user_exits += more.user_exits;
    sum->runs += more.runs;
    sum->kvm_exits += more.kvm_exits;
    sum->signal_exits += more.signal_exits;
    sum->kvm_user_exits += more.kvm_user_exits;
    sum->dropped += more.dropped;
    sum->interrupts += more.interrupts;
    sum->peer_turns += more.peer_turns;
}

void ledger_count(struct ledger *ledger, uint32_t treatment, struct counts counts)
{
    counts_add(&ledger->counts[treatment], counts);
}

bool counts_agree(const struct counts *counts, struct expectation expected)
{
    if (!expected.planned)
        return counts->runs >= counts->user_exits &&
               counts->runs - counts->user_exits <= expected.slack;
    if (expected.signal_exits && (counts->kvm_exits || counts->signal_exits != counts->planned))
        return false;
    /* 0 means that nothing counted them. */
    if (expected.kvm_exits && counts->kvm_exits && counts->kvm_exits < counts->planned)
        return false;
    return counts->iterations == counts->planned && counts->runs == counts->planned &&
           counts->user_exits == (expected.user_exits ? counts->planned : 0);
}

uint64_t ledger_rounds(const struct ledger *ledger, uint32_t pair, enum core_state state)
{
    struct ledger_query trips = {.pair = pair, .channel = CHANNEL_TRIP, .state = state};
    return ledger->heads[column_of(ledger, trips)].rounds;
}

bool ledger_figure(const struct ledger *ledger, struct ledger_query query, int64_t *figure)
{
    if (query.channel >= ledger->shape.channels)
        return false;
    uint64_t rounds = ledger_rounds(ledger, query.pair, query.state);
    if (query.state != STATE_ALL && rounds < (uint64_t)LEAST_ROUNDS_OF_A_STATE * query.parts)
        return false;
    size_t column = column_of(ledger, query), capacity = ledger->shape.capacity;
    uint32_t total = ledger->heads[column].count;
    uint32_t first = total * query.part / query.parts;
    uint32_t count = total * (query.part + 1) / query.parts - first;
    int64_t *scratch = ledger->values + column_count(ledger->shape) * capacity;
    if (!count)
        return false;
    __builtin_memcpy(scratch, ledger->values + column * capacity + first, count * sizeof(*scratch));
    *figure = trimmed_average(scratch, count, count / 4);
    return true;
}
