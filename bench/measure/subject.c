/* From each launch's ledger to the rows. */
#include "bench/measure/subject.h"

#include "bench/measure/describe.h"
#include "bench/measure/figures/figures.h"

enum { ROUNDS_KEPT = 1024 };

struct pair subject_pair(const struct plan *plan, struct subject_spec spec, size_t entry)
{
    if (!spec.held)
        return plan->entries[entry].pair;
    return (struct pair){spec.held == &plan->entries[entry] ? spec.held_treatment : NO_TREATMENT,
                         NO_TREATMENT, 0};
}

struct subject *subject_open(struct session *session, struct subject_spec spec)
{
    const struct plan *plan = &session->plan;
    struct subject *subject = allocate(1, sizeof(*subject));
    struct ledger_shape shape = {plan->count, spec.channels, ROUNDS_KEPT};
    struct pair pairs[ARENA_SLOTS];

    subject->session = session;
    subject->stretches = 1;
    for (size_t i = 0; i < plan->count; i++) {
        pairs[i] = subject_pair(plan, spec, i);
        if (spec.held && spec.held != &plan->entries[i])
            continue;
        struct row *row = describe_entry(session, &plan->entries[i]);
        row->key.exit = spec.exit;
        row->key.reach = spec.reach;
        row->key.workload = spec.workload;
        for (size_t c = 0; c < session->counter_count && row->status == ROW_OK; c++) {
            PUSH(row->counters, schema_new(&counter_schema));
            row->counters.items[c]->name = session->counters[c].name;
        }
        subject->rows[i] = row;
    }
    size_t head = sizeof(struct launch_data) + plan->treatment_count * sizeof(struct histogram);
    subject->launch_data_size = head + ledger_room(shape);
    subject->launch_data = shared_allocate(subject->launch_data_size);
    ledger_open(&subject->launch_data->ledger, shape, pairs, (char *)subject->launch_data + head);
    subject->trips = allocate(plan->treatment_count, sizeof(struct histogram));
    PUSH(session->subjects, subject);
    return subject;
}

static bool is_live(const struct row *row)
{
    return row && row->status == ROW_OK;
}

void subject_set_status(struct subject *subject, enum row_status status, const char *reason,
                        bool requested_by_name)
{
    for (size_t i = 0; i < subject->session->plan.count; i++) {
        struct row *row = subject->rows[i];
        /* That the subject cannot run is the first thing to know of every row. */
        if (!row || (!is_live(row) && status != ROW_UNAVAILABLE))
            continue;
        row_set_status(row, status, reason);
        row->requested_by_name = requested_by_name ? key_subject(&row->key) : NULL;
    }
}

bool subject_choose_pairs(struct subject *subject, struct pair *pairs)
{
    bool any = false;

    for (size_t i = 0; i < subject->session->plan.count; i++) {
        struct row *row = subject->rows[i];
        pairs[i] = subject->launch_data->ledger.pairs[i];
        any |= is_live(row);
        if (!is_live(row)) {
            pairs[i].treatment = NO_TREATMENT;
        } else if (row->recovery.excess.count) {
            recovery_summarise(row);
            pairs[i].washout = (uint32_t)row->recovery.washout;
        }
    }
    return any;
}

void subject_add(struct subject *subject, const struct block *block, const uint32_t *trips)
{
    struct ledger *ledger = &subject->launch_data->ledger;
    struct block_plan plan = block->block_plan;
    /* The baseline also runs as the control of other rows, where it must not be counted. */
    bool is_own = plan.treatment == ledger->pairs[plan.pair].treatment;

    ledger_add(ledger, block);
    if (trips && is_own && !plan.warm_up && !plan.direct)
        histogram_add(&subject->launch_data->trips[plan.treatment], trips, block->samples);
}

/* Why a treatment's counts prove that something else ran than was meant, or NULL. */
static const char *discrepancy(const struct subject *subject, uint32_t treatment)
{
    if (treatment == NO_TREATMENT)
        return NULL;
    const struct counts *counts = &subject->launch_data->ledger.counts[treatment];
    if (counts_agree(counts, subject->expected))
        return NULL;
    if (!subject->expected.planned)
        return textf("the counts disagree: %lu userspace exits and %lu mitigation runs",
                     counts->user_exits, counts->runs);
    return textf("the counts disagree: %lu exits were planned, and there were %lu iterations, %lu "
                 "userspace exits, %lu mitigation runs and %lu exits counted by KVM",
                 counts->planned, counts->iterations, counts->user_exits, counts->runs,
                 counts->kvm_exits);
}

static double figure_of(const struct ledger *ledger, struct ledger_query query)
{
    int64_t hundredths;
    return ledger_figure(ledger, query, &hundredths) ? (double)hundredths / HUNDREDTHS : NAN;
}

static void collect_metrics(const struct subject *subject, struct ledger_query query,
                            struct series *launches)
{
    for (enum metric metric = 0; metric < METRICS; metric++) {
        const struct metric_info *info = &metrics[metric];
        query.channel = info->channel;
        query.form = info->form;
        if (info->traits & METRIC_MEASURED)
            PUSH(launches[metric], figure_of(&subject->launch_data->ledger, query));
    }
    if (subject->derive)
        subject->derive(subject, query.pair, launches);
}

static void collect_counters(const struct ledger *ledger, struct ledger_query query,
                             struct row *row)
{
    EACH_AT(counter_at, counter, row->counters) {
        query.channel = CHANNEL_COUNTER + (uint32_t)counter_at;
        for (query.form = 0; query.form < FORMS; query.form++)
            PUSH(counter->launches[query.state][query.form], figure_of(ledger, query));
    }
}

static void collect_recovery(const struct after_barrier *seen, struct row *row)
{
    struct recovery *recovery = &row->recovery;
    double to_core = seen->clock > 0 ? CLOCK_CYCLES / seen->clock : 1;

    for (size_t i = recovery->excess.count; i < CURVE_EXITS; i++) {
        PUSH(recovery->excess, schema_new(&excess_schema));
        recovery->excess.items[i]->exits = (double)i + 1;
    }
    recovery->runs = or_zero(recovery->runs) + (double)seen->runs;
    for (enum core_state state = 0; state < STATES; state++) {
        if (state != STATE_ALL && state != seen->state)
            continue;
        EACH_AT(point_at, point, recovery->excess) {
            PUSH(point->launches[state], seen->excess[point_at] * to_core);
        }
        PUSH(recovery->plain[state], seen->plain * to_core);
        PUSH(row->states[state].launches[ROUTE_COST], seen->route_cost);
    }
}

static void collect_row(struct subject *subject, uint32_t entry)
{
    const struct ledger *ledger = &subject->launch_data->ledger;
    struct row *row = subject->rows[entry];
    uint64_t rounds = ledger_rounds(ledger, entry, STATE_ALL);
    struct ledger_query query = {.pair = entry,
                                 .parts = (uint32_t)LEAST(MOST(rounds, 1), subject->stretches)};
    for (query.part = 0; query.part < query.parts; query.part++) {
        for (query.state = 0; query.state < STATES; query.state++) {
            collect_metrics(subject, query, row->states[query.state].launches);
            collect_counters(ledger, query, row);
        }
    }
    for (enum core_state state = 0; state < STATES; state++)
        row->states[state].rounds += (double)ledger_rounds(ledger, entry, state);
    if (subject->launch_data->after[entry].runs)
        collect_recovery(&subject->launch_data->after[entry], row);
}

void subject_collect(struct subject *subject)
{
    const struct plan *plan = &subject->session->plan;
    const struct ledger *ledger = &subject->launch_data->ledger;
    for (uint32_t i = 0; i < plan->count; i++) {
        if (!is_live(subject->rows[i]))
            continue;
        const char *why = discrepancy(subject, ledger->pairs[i].treatment);
        if (!why)
            why = discrepancy(subject, ledger->pairs[i].control);
        if (why)
            row_set_status(subject->rows[i], ROW_FAILED, why);
        else
            collect_row(subject, i);
    }
    for (size_t treatment = 0; treatment < plan->treatment_count; treatment++) {
        counts_add(&subject->counts[treatment], ledger->counts[treatment]);
        histogram_merge(&subject->trips[treatment], &subject->launch_data->trips[treatment]);
    }
    subject_clear(subject);
}

void subject_clear(struct subject *subject)
{
    ledger_clear(&subject->launch_data->ledger);
    memset(subject->launch_data->after, 0, sizeof(subject->launch_data->after));
    memset(subject->launch_data->trips, 0,
           subject->session->plan.treatment_count * sizeof(struct histogram));
}

void subject_finish(struct subject *subject)
{
    for (size_t i = 0; i < subject->session->plan.count; i++) {
        uint32_t treatment = subject->launch_data->ledger.pairs[i].treatment;
        struct row *row = subject->rows[i];
        if (!row || treatment == NO_TREATMENT)
            continue;
        if (subject->counts[treatment].planned ||
            (!subject->expected.planned && row->status != ROW_UNAVAILABLE))
            describe_counts(row, &subject->counts[treatment]);
        if (is_live(row))
            describe_distribution(row, &subject->trips[treatment]);
    }
    shared_free(subject->launch_data, subject->launch_data_size);
    release(subject->trips);
}
