/* A row's description, counts and distribution. Its figures come from bench/analysis. */
#include <sha2.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/run/describe.h"

enum { MAX_BINS = 32 };

void row_describe_code(json_t *row, const struct code *code, bool with_bytes)
{
    char hash[SHA256_DIGEST_STRING_LENGTH];
    json_t *object = child_object(row, "code");
    set_count(object, "size", code->size);
    set_count(object, "entry", code->entry);
    set_count(object, "alignment", code->alignment);
    SET_TEXT(object, "sha256", "%s", SHA256Data(code->bytes, code->size, hash));
    if (!with_bytes)
        return;
    char *hex = allocate(2 * (size_t)code->size + 1, 1);
    for (size_t i = 0; i < code->size; i++)
        snprintf(hex + 2 * i, 3, "%02x", code->bytes[i]);
    SET_TEXT(object, "bytes", "%s", hex);
    free(hex);
}

void row_describe_mitigation(json_t *row, const struct mitigation *mitigation)
{
    if (mitigation->checked) {
        json_t *check = child_object(row, "effect_check");
        SET_TEXT(check, "effect", "%s", effect_name(mitigation->verdict));
        set_count(check, "negative", mitigation->effect.negative);
        set_count(check, "treated", mitigation->effect.treated);
        set_count(check, "positive", mitigation->effect.positive);
    }
    if (!mitigation->available)
        return;
    SET_TEXT(row, "control", "%s", mitigation->control_name);
    if (mitigation->stands_for)
        SET_TEXT(row, "stands_for", "%s", mitigation->stands_for);
    if (mitigation->route_name)
        SET_TEXT(row, "route", "%s", mitigation->route_name);
    if (mitigation->note[0])
        SET_TEXT(row, "note", "%s", mitigation->note);
    if (mitigation->unverified)
        set_flag(row, "unverified", true);
    if (mitigation->kind == MITIGATION_SEQUENCE)
        row_describe_code(row, &mitigation->action.code, mitigation->from_file);
    if (mitigation->kind != MITIGATION_CONFIG)
        return;
    const struct guest_config *sides[] = {&mitigation->action.config, &mitigation->control.config};
    for (size_t i = 0; i < COUNT(sides); i++) {
        json_t *guest = child_object(row, i ? "control_guest" : "guest");
        SET_TEXT(guest, "spec_ctrl", "0x%lx", sides[i]->spec_ctrl);
        if (sides[i]->has_capabilities)
            SET_TEXT(guest, "arch_capabilities", "0x%lx", sides[i]->capabilities);
    }
}

json_t *row_open(json_t *record, const struct plan *plan, const struct plan_entry *entry,
                 const char *exit)
{
    const struct mitigation *mitigation = &entry->mitigation;
    json_t *row = record_add_row(record);
    SET_TEXT(row, "exit", "%s", exit);
    SET_TEXT(row, "mitigation", "%s", mitigation->name);
    SET_TEXT(row, "site", "%s", plan->setting.site == SITE_GUEST ? "guest" : "vmm");
    SET_TEXT(row, "status", "ok");
    if (!mitigation->available)
        row_withdraw(row, "unavailable", mitigation->reason);
    row_describe_mitigation(row, mitigation);
    if (mitigation->checked)
        set_count(get(row, "effect_check"), "runs", mitigation->trial_runs);
    return row;
}

void row_subject_unavailable(json_t *row, const char *reason, bool named)
{
    row_withdraw(row, "unavailable", reason);
    set_flag(row, "subject_unavailable", true);
    set_flag(row, "subject_named", named);
}

/* Bins up to p99; what lies above is one count, so that a few huge samples do not flatten it. */
static void set_histogram(json_t *object, const struct histogram *histogram)
{
    size_t first = 0, last = histogram_bucket((uint32_t)histogram_quantile(histogram, 0.99));
    while (!histogram->buckets[first])
        first++;
    size_t width = (last - first) / MAX_BINS + 1, bucket = first;
    uint64_t above = histogram->count;
    json_t *edges = child_array(object, "edges"), *counts = child_array(object, "counts");
    json_array_append_new(edges, json_integer((json_int_t)histogram_edge(first)));
    while (bucket <= last) {
        uint64_t count = 0;
        for (size_t n = 0; n < width && bucket < HISTOGRAM_BUCKETS; n++)
            count += histogram->buckets[bucket++];
        above -= count;
        json_array_append_new(counts, json_integer((json_int_t)count));
        json_array_append_new(edges, json_integer((json_int_t)histogram_edge(bucket)));
    }
    set_count(object, "above", above);
}

void row_set_tally(json_t *row, const struct tally *tally)
{
    const struct histogram *histogram = &tally->histogram;
    json_t *counts = child_object(row, "counts");
    set_count(counts, "iterations", tally->iterations);
    set_count(counts, "user_exits", tally->user_exits);
    set_count(counts, "mitigation_runs", tally->runs);
    set_count(counts, "dropped", tally->dropped);
    if (tally->kvm_exits)
        set_count(counts, "kvm_exits", tally->kvm_exits);
    if (!histogram->count)
        return;
    json_t *distribution = child_object(row, "distribution");
    set_count(distribution, "samples", histogram->count);
    set_number(distribution, "mean", (double)histogram->sum / (double)histogram->count);
    set_number(distribution, "p50", histogram_quantile(histogram, 0.5));
    set_number(distribution, "p99", histogram_quantile(histogram, 0.99));
    set_histogram(distribution, histogram);
}
