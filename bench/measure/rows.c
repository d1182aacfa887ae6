/* A row's description, counts and distribution. Its figures come from bench/measure/figures. */
#include <sha2.h>

#include "bench/measure/describe.h"

enum { MAX_BINS = 32 };

void describe_code(struct code_record *record, const struct mitigation *mitigation, bool with_bytes)
{
    const struct code *code = &mitigation->action.code;
    char hash[SHA256_DIGEST_STRING_LENGTH];
    record->size = code->size;
    record->entry = code->entry;
    record->alignment = code->alignment;
    record->sha256 = textf("%s", SHA256Data(code->bytes, code->size, hash));
    record->syntax = mitigation->syntax;
    if (mitigation->instructions)
        record->instructions = (double)mitigation->instructions;
    PUSH_ALL(record->defines, mitigation->defines);
    if (!with_bytes)
        return;
    SCOPED_POINTER(char) hex = allocate(2 * (size_t)code->size + 1, 1);
    for (size_t i = 0; i < code->size; i++)
        snprintf(hex + 2 * i, 3, "%02x", code->bytes[i]);
    record->bytes = textf("%s", hex);
}

static struct config_record describe_config(const struct guest_config *config)
{
    struct config_record record = {textf("0x%lx", config->spec_ctrl), NULL};
    if (config->has_capabilities)
        record.arch_capabilities = textf("0x%lx", config->capabilities);
    return record;
}

struct interval route_cost_of(const int32_t *cold_calls)
{
    double delays[EFFECT_TRIALS];

    for (size_t i = 0; i < EFFECT_TRIALS; i++)
        delays[i] = cold_calls[i];
    return trimmed_interval(delays, EFFECT_TRIALS);
}

void describe_mitigation(struct row *row, const struct mitigation *mitigation)
{
    const struct effect *effect = &mitigation->check.effect;
    if (mitigation->check.verdict)
        row->effect_check =
            (struct effect_record){mitigation->check.verdict, effect->negative, effect->treated,
                                   effect->positive, (double)mitigation->trial_runs};
    for (size_t i = 0; i < mitigation->profile.count; i++)
        row_add_step(row, mitigation->profile.steps[i]->name);
    for (size_t i = 0; i < mitigation->profile.omitted_count; i++)
        PUSH(row->not_modelled, mitigation->profile.omitted[i]);
    if (mitigation->reason)
        return;
    row->control = mitigation->control_name;
    row->note = mitigation->note;
    row->variant.stands_for = mitigation->stands_for;
    row->variant.route = route_name(mitigation->action.route.kind);
    row->variant.unverified = mitigation->unverified;
    row->variant.is_inline = mitigation->is_inline;
    if (mitigation->kind == MITIGATION_SEQUENCE)
        describe_code(&row->code, mitigation, mitigation->is_users_own);
    if (mitigation->kind == MITIGATION_CONFIG) {
        row->guest = describe_config(&mitigation->action.config);
        row->control_guest = describe_config(&mitigation->control.config);
    }
}

struct row *describe_entry(struct session *session, const struct plan_entry *entry)
{
    const struct mitigation *mitigation = &entry->mitigation;
    struct row *row = result_add_row(session->result);
    row_set_mitigation(row, mitigation->name);
    row->key.site = session->env.site->label;
    row->requested_by_name = entry->named ? mitigation->name : NULL;
    row->status = ROW_OK;
    if (mitigation->reason)
        row_set_status(row, ROW_UNAVAILABLE, mitigation->reason);
    describe_mitigation(row, mitigation);
    if (mitigation->kind == MITIGATION_ROUTE && !mitigation->reason)
        row->figures[ROUTE_COST] = route_cost_of(mitigation->cold_calls);
    return row;
}

void describe_counts(struct row *row, const struct counts *counts)
{
    row->counts.iterations = (int64_t)counts->iterations;
    row->counts.user_exits = (int64_t)counts->user_exits;
    row->counts.mitigation_runs = (int64_t)counts->runs;
    row->counts.dropped = (int64_t)counts->dropped;
    if (counts->kvm_user_exits)
        row->counts.kvm_user_exits = (int64_t)counts->kvm_user_exits;
    if (counts->interrupts)
        row->counts.interrupts = (int64_t)counts->interrupts;
    if (counts->peer_turns)
        row->counts.peer_turns = (int64_t)counts->peer_turns;
    if (counts->signal_exits)
        row->counts.signal_exits = (int64_t)counts->signal_exits;
    if (counts->kvm_exits || counts->signal_exits)
        row->counts.kvm_exits = (int64_t)counts->kvm_exits;
}

/* Bins up to p99; what lies above is one count, so that a few huge samples do not flatten it. */
static void describe_bins(struct distribution *shape, const struct histogram *histogram)
{
    size_t bucket = 0, last = histogram_bucket((uint32_t)shape->p99);
    while (!histogram->buckets[bucket])
        bucket++;
    size_t width = (last - bucket) / MAX_BINS + 1;
    shape->above = shape->samples;
    PUSH(shape->edges, (double)histogram_edge(bucket));
    while (bucket <= last) {
        size_t end = LEAST(bucket + width, (size_t)HISTOGRAM_BUCKETS);
        double count = 0;
        for (; bucket < end; bucket++)
            count += (double)histogram->buckets[bucket];
        shape->above -= count;
        PUSH(shape->counts, count);
        PUSH(shape->edges, (double)histogram_edge(bucket));
    }
}

void describe_distribution(struct row *row, const struct histogram *histogram)
{
    struct distribution *shape = &row->distribution;
    if (!histogram->count)
        return;
    shape->samples = (double)histogram->count;
    shape->mean = (double)histogram->sum / shape->samples;
    shape->p50 = histogram_quantile(histogram, 0.5);
    shape->p99 = histogram_quantile(histogram, 0.99);
    describe_bins(shape, histogram);
}
