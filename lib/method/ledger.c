/* Keeps one value a round for each pair, channel, form and state, and averages them. */
#include "lib/method/ledger.h"

#include "lib/method/core.h"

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
    __builtin_memset(ledger->round, 0, sizeof(ledger->round));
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
    if (ledger->pairs[pair].treatment == NO_TREATMENT)
        return;
    const struct block *own = &ledger->round[ledger->pairs[pair].treatment];
    const struct block *control = has_control ? &ledger->round[ledger->pairs[pair].control] : own;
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
    if (!block->block_plan.warm_up && block->samples >= LEAST_SAMPLES)
        ledger->round[block->block_plan.treatment] = *block;
    if (!block->block_plan.last)
        return;
    for (uint32_t pair = 0; pair < ledger->shape.pair_count; pair++)
        settle_pair(ledger, pair);
    for (uint32_t treatment = 0; treatment < ARENA_SLOTS; treatment++)
        ledger->round[treatment].present = 0;
}

struct whole_centre whole_centre(int64_t *values, uint32_t count)
{
    const int64_t huge = 100000000; /* beyond it the squares would overflow */
    uint32_t cut = count / 5, kept = count - 2 * cut;
    int64_t centre = trimmed_average(values, count, cut), sum = 0;
    uint64_t squares = 0;

    for (uint32_t i = 0; i < count; i++)
        sum += values[LEAST(MOST(i, cut), count - 1 - cut)];
    for (uint32_t i = 0; i < count; i++) {
        int64_t gap = values[LEAST(MOST(i, cut), count - 1 - cut)] - sum / count;
        gap = LEAST(MOST(gap, -huge), huge);
        squares += (uint64_t)(gap * gap);
    }
    return (struct whole_centre){centre, squares / ((uint64_t)kept * (kept - 1)), kept - 1};
}

/* The squared standard error of the mean. */
static uint64_t mean_variance(const int64_t *values, uint32_t count, int64_t *mean)
{
    const int64_t huge = 100000000;
    uint64_t squares = 0;
    int64_t sum = 0;

    for (uint32_t i = 0; i < count; i++)
        sum += values[i];
    *mean = sum / MOST(count, 1);
    for (uint32_t i = 0; i < count; i++) {
        int64_t gap = LEAST(MOST(values[i] - *mean, -huge), huge);
        squares += (uint64_t)(gap * gap);
    }
    return count > 1 ? squares / ((uint64_t)count * (count - 1)) : 0;
}

struct whole_centre whole_serial_centre(const int64_t *values, uint32_t count, int64_t *work)
{
    enum { PRECISION = 1024 };
    int64_t means[DRIFT_BATCHES], unused;
    uint64_t within = 0;

    __builtin_memcpy(work, values, count * sizeof(*work));
    struct whole_centre plain = whole_centre(work, count);
    if (count < DRIFT_BATCHES * LEAST_IN_A_BATCH)
        return plain;
    int64_t lowest = work[count / 5], highest = work[count - 1 - count / 5];
    for (uint32_t i = 0; i < count; i++)
        work[i] = LEAST(MOST(values[i], lowest), highest);
    for (uint32_t b = 0; b < DRIFT_BATCHES; b++) {
        uint32_t first = count * b / DRIFT_BATCHES, end = count * (b + 1) / DRIFT_BATCHES;
        within += mean_variance(work + first, end - first, &means[b]);
    }
    uint64_t between = mean_variance(means, DRIFT_BATCHES, &unused),
             overall = mean_variance(work, count, &unused);
    if (!overall || between * DRIFT_BATCHES * DRIFT_BATCHES <= BATCHES_DIFFER * within)
        return plain;
    return (struct whole_centre){plain.value,
                                 plain.variance * (between * PRECISION / overall) / PRECISION,
                                 DRIFT_BATCHES - 1};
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

/* Shell's sort: there is no qsort() in the boot image. */
int64_t trimmed_average(int64_t *values, uint32_t count, uint32_t dropped)
{
    int64_t sum = 0;
    for (uint32_t gap = count / 3 + 1; gap; gap = gap == 1 ? 0 : gap / 3 + 1) {
        for (uint32_t i = gap; i < count; i++) {
            int64_t value = values[i];
            uint32_t j = i;
            for (; j >= gap && values[j - gap] > value; j -= gap)
                values[j] = values[j - gap];
            values[j] = value;
        }
    }
    for (uint32_t i = dropped; i < count - dropped; i++)
        sum += values[i];
    return sum / (int64_t)MOST(count - 2 * dropped, 1);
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
