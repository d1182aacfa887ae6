/* Builds a plan from a request. */
#include "bench/run/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/analysis/summarise.h"
#include "bench/run/progress.h"
#include "host-vmm/base/text.h"

static int read_setting(struct setting *setting, const struct request *request, bool needs_kvm,
                        struct error *error)
{
    setting->site = request->site;
    setting->ibpb_route = request->ibpb_route;
    setting->unverified = request->unverified;
    TRY(image_open(&setting->image, request->guest_path, error));
    TRY(host_read(&setting->host, request->cpu, error));
    setting->config.writes_spec_ctrl = request->spec_ctrl_mode != SPEC_CTRL_UNTOUCHED;
    setting->config.spec_ctrl = request->spec_ctrl;
    if (request->spec_ctrl_mode == SPEC_CTRL_AS_HOST)
        host_spec_ctrl(&setting->host, &setting->config.spec_ctrl);
    int status = kvm_describe(&setting->guest, &setting->guest_capabilities, error);
    if (!needs_kvm)
        return STATUS_OK;
    TRY(status);
    if (!(setting->host.cpu.features & FEATURE_RDTSCP))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "the CPU has no RDTSCP; in a VM, choose a CPU model that has it");
    status = trial_config(&setting->config, setting, error);
    if (status != STATUS_UNAVAILABLE || !setting->config.writes_spec_ctrl ||
        setting->config.spec_ctrl)
        return status;
    /* A guest with no working SPEC_CTRL has the 0 that was asked for. */
    setting->config.writes_spec_ctrl = false;
    return trial_config(&setting->config, setting, error);
}

int plan_run(const struct request *request, bool needs_kvm,
             int (*job)(struct plan *, struct error *), json_t **record, struct error *error)
{
    struct plan *plan = allocate(1, sizeof(*plan));
    plan->request = request;
    int status = read_setting(&plan->setting, request, needs_kvm, error);
    if (!status)
        status = job(plan, error);
    progress_clear();
    *record = plan->complete ? json_incref(plan->record) : NULL;
    json_decref(plan->record);
    for (size_t i = 0; i < plan->count; i++) {
        free((char *)plan->entries[i].mitigation.name);
        mitigation_release(&plan->entries[i].mitigation);
    }
    image_close(&plan->setting.image);
    free(plan);
    return status;
}

static int add_name(struct plan *plan, const char *name, bool named, struct error *error)
{
    for (size_t i = 0; i < plan->count; i++) {
        if (strcmp(plan->entries[i].mitigation.name, name) == 0) {
            plan->entries[i].named |= named;
            return STATUS_OK;
        }
    }
    if (plan->count == COUNT(plan->entries))
        return FAIL(error, STATUS_USAGE,
                    "more than %d mitigations in one run; shorten the list or the sweep",
                    MAX_MITIGATIONS);
    plan->entries[plan->count].named = named;
    plan->entries[plan->count++].mitigation.name =
        memcpy(allocate(strlen(name) + 1, 1), name, strlen(name));
    return STATUS_OK;
}

static bool scan_range(const char **cursor, uint64_t *first, uint64_t *last)
{
    if (!scan_unsigned(cursor, first))
        return false;
    *last = *first;
    if (!starts_with(*cursor, ".."))
        return true;
    *cursor += 2;
    return scan_unsigned(cursor, last) && *first <= *last;
}

static int add_sweep(struct plan *plan, const char *sweep, struct error *error)
{
    const char *cursor = sweep + strlen("bhb:");
    uint64_t outer, last_outer, first_inner, last_inner;
    if (!scan_range(&cursor, &outer, &last_outer) || *cursor++ != 'x' ||
        !scan_range(&cursor, &first_inner, &last_inner) || *cursor || last_outer > UINT32_MAX ||
        last_inner > UINT32_MAX)
        return FAIL(error, STATUS_USAGE,
                    "bad sweep '%s'; write the lower count first, as in bhb:1..16x7", sweep);
    for (; outer <= last_outer; outer++) {
        for (uint64_t inner = first_inner; inner <= last_inner; inner++) {
            char name[64];
            snprintf(name, sizeof(name), "bhb:%lux%lu", outer, inner);
            TRY(add_name(plan, name, true, error));
        }
    }
    return STATUS_OK;
}

static int add_defaults(struct plan *plan, const char *const *defaults, struct error *error)
{
    struct catalogue_entry all[MAX_MITIGATIONS];
    size_t count = defaults ? 0 : mitigation_catalogue(plan->setting.site, all);
    for (size_t i = 0; i < count; i++)
        if (all[i].by_default)
            TRY(add_name(plan, all[i].name, false, error));
    for (; defaults && *defaults; defaults++)
        TRY(add_name(plan, *defaults, false, error));
    return STATUS_OK;
}

static int gather_names(struct plan *plan, const char *const *defaults, struct error *error)
{
    const struct names *asked = &plan->request->mitigations;
    TRY(add_name(plan, "none", false, error));
    if (!asked->count)
        TRY(add_defaults(plan, defaults, error));
    for (size_t i = 0; i < asked->count; i++) {
        const char *name = asked->items[i];
        if (strcmp(name, "all") == 0)
            TRY(add_defaults(plan, NULL, error));
        else if (starts_with(name, "bhb:") && strstr(name, ".."))
            TRY(add_sweep(plan, name, error));
        else
            TRY(add_name(plan, name, true, error));
    }
    return plan->request->baseline ? add_name(plan, plan->request->baseline, true, error)
                                   : STATUS_OK;
}

static size_t add_cell(struct plan *plan, const struct action *action, bool own_guest)
{
    plan->cells[plan->cell_count] = *action;
    plan->own_guest[plan->cell_count] = own_guest;
    return plan->cell_count++;
}

/* Sequences with the same control share its cell, so that each gets more of the time. */
static size_t control_cell(struct plan *plan, const struct plan_entry *entry)
{
    const struct mitigation *m = &entry->mitigation;
    for (const struct plan_entry *earlier = plan->entries;
         m->kind == MITIGATION_SEQUENCE && earlier < entry; earlier++)
        if (earlier->mitigation.available &&
            strcmp(earlier->mitigation.control_name, m->control_name) == 0)
            return earlier->control;
    return entry == plan->entries ? entry->cell
                                  : add_cell(plan, &m->control, m->kind == MITIGATION_CONFIG);
}

static void assign_cells(struct plan *plan)
{
    plan->cell_count = 0;
    for (struct plan_entry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        const struct mitigation *m = &entry->mitigation;
        if (!m->available)
            continue;
        entry->cell = add_cell(plan, &m->action, m->kind == MITIGATION_CONFIG);
        entry->control = control_cell(plan, entry);
        /* All sequences run in one guest, so what one of them needs of it holds for all. */
        if (m->kind == MITIGATION_SEQUENCE)
            plan->setting.config.writes_spec_ctrl |= m->action.config.writes_spec_ctrl;
    }
}

int plan_resolve(struct plan *plan, const char *const *defaults, struct error *error)
{
    TRY(gather_names(plan, defaults, error));
    for (size_t i = 0; i < plan->count; i++) {
        struct mitigation *mitigation = &plan->entries[i].mitigation;
        TRY(mitigation_resolve(mitigation, mitigation->name, &plan->setting, error));
    }
    if (!plan->entries[0].mitigation.available)
        return FAIL(error, STATUS_UNAVAILABLE, "cannot run even the baseline: %s",
                    plan->entries[0].mitigation.reason);
    assign_cells(plan);
    return STATUS_OK;
}

void plan_drop_guest_configs(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        struct mitigation *mitigation = &plan->entries[i].mitigation;
        if (mitigation->available && mitigation->kind == MITIGATION_CONFIG) {
            mitigation->available = false;
            APPEND(mitigation->reason, "",
                   "it configures the guest, which only exitbench's own VMM can do");
        }
    }
    assign_cells(plan);
}

int plan_preload(const struct plan *plan, struct preload *preload, uint64_t seed,
                 struct error *error)
{
    TRY(preload_open(preload, plan->cells, plan->cell_count, seed, error));
    for (const struct plan_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++)
        preload->shared->unbalanced |=
            entry->mitigation.available && entry->mitigation.flags & SEQUENCE_UNBALANCED;
    return STATUS_OK;
}

static bool asked_by_name(const struct plan *plan, const json_t *row)
{
    if (get_flag(row, "subject_unavailable"))
        return get_flag(row, "subject_named");
    for (size_t i = 0; i < plan->count; i++)
        if (plan->entries[i].named && text_is(row, "mitigation", plan->entries[i].mitigation.name))
            return true;
    return false;
}

int plan_conclude(struct plan *plan, struct error *error)
{
    json_t *record = plan->record;
    plan->complete = true;
    int status = STATUS_OK;
    summarise(record);
    if (plan->request->baseline && json_array_size(record_rows(record)))
        TRY(compare_with_baseline(record, plan->request->baseline, error));
    FOR_EACH(row, record_rows(record)) {
        const char *name = get_text(row, "mitigation"), *reason = get_text(row, "reason");
        if (status != STATUS_FAILED && text_is(row, "status", "failed"))
            status = FAIL(error, STATUS_FAILED, "measuring %s on %s failed: %s", name,
                          row_subject(row), reason);
        if (!status && text_is(row, "status", "unavailable") && asked_by_name(plan, row))
            status = FAIL(error, STATUS_UNAVAILABLE, "%s cannot run on this host: %s",
                          get_flag(row, "subject_unavailable") ? row_subject(row) : name, reason);
        json_object_del(row, "subject_unavailable");
        json_object_del(row, "subject_named");
    }
    return status;
}
