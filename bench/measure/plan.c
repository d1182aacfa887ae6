/* Builds a plan from a request. */
#include "bench/measure/plan.h"

#include "bench/assemble/object.h"
#include "bench/measure/sweep.h"
#include "host-vmm/sites/driver.h"

const char *const barrier_and_clear[] = {"ibpb", "bhb-long", NULL};

static int add_name(struct plan *plan, const char *name, bool named)
{
    for (size_t i = 0; i < plan->count; i++) {
        if (same_text(plan->entries[i].mitigation.name, name)) {
            plan->entries[i].named |= named;
            return STATUS_OK;
        }
    }
    if (plan->count == COUNT(plan->entries))
        return REFUSE("more than %d mitigations in one run; shorten the list, give a range a step "
                      "as in 1..16..2, or search it with the tune command",
                      MAX_MITIGATIONS);
    plan->entries[plan->count++] = (struct plan_entry){.mitigation.name = name, .named = named};
    return STATUS_OK;
}

static int add_sweep(struct plan *plan, const char *name)
{
    struct name loop = name_parse(name);
    struct sweep sweep = sweep_parse(name);

    /* A loop whose counts are out of bounds is refused under the name that was typed. */
    if (loop.kind == NAME_BHB && !loop.is_valid && !strchr(name, '+'))
        return add_name(plan, name, true);
    for (size_t i = 0; (double)i < sweep_size(&sweep); i++)
        TRY(add_name(plan, sweep_name(&sweep, i, NULL), true));
    return STATUS_OK;
}

static int add_built_in(struct plan *plan, const struct site *site)
{
    struct catalogue all = mitigation_catalogue(site);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].by_default)
            TRY(add_name(plan, all.items[i].name, false));
    return STATUS_OK;
}

int plan_name(struct plan *plan, const struct request *request, const char *const *defaults)
{
    TRY(add_name(plan, "none", false));
    if (!request->mitigations.count && !defaults)
        TRY(add_built_in(plan, request->site));
    for (; !request->mitigations.count && defaults && *defaults; defaults++)
        TRY(add_name(plan, *defaults, false));
    EACH(name, request->mitigations) {
        if (same_text(name, "all"))
            TRY(add_built_in(plan, request->site));
        else
            TRY(add_sweep(plan, name));
    }
    return request->baseline ? add_name(plan, request->baseline, true) : STATUS_OK;
}

static uint32_t add_treatment(struct plan *plan, const struct action *action, bool own_guest)
{
    plan->treatments[plan->treatment_count] = *action;
    plan->own_guest[plan->treatment_count] = own_guest;
    return plan->treatment_count++;
}

/* Sequences with the same control share its code, though each pair times it afresh. */
static uint32_t control_treatment(struct plan *plan, const struct plan_entry *entry, bool own_guest)
{
    const struct mitigation *own = &entry->mitigation;
    struct action control = own->control;

    if (entry == plan->entries)
        return entry->pair.treatment;
    for (const struct plan_entry *earlier = plan->entries; earlier < entry; earlier++)
        if (own->kind == MITIGATION_SEQUENCE && !earlier->mitigation.reason &&
            plan->own_guest[earlier->pair.control] == own_guest &&
            same_text(earlier->mitigation.control_name, own->control_name))
            return earlier->pair.control;
    if (own->kind == MITIGATION_SEQUENCE)
        control.config = own->action.config;
    return add_treatment(plan, &control, own_guest);
}

static void assign_treatments(struct plan *plan, struct plan_entry *entry)
{
    const struct mitigation *mitigation = &entry->mitigation;
    /* What one sequence needs of the guest must not change the guest of the other rows. */
    bool own_guest = mitigation->kind == MITIGATION_CONFIG ||
                     mitigation->action.config.writes_spec_ctrl != plan->config.writes_spec_ctrl;

    entry->pair = (struct pair){NO_TREATMENT, NO_TREATMENT, 0};
    if (mitigation->reason)
        return;
    entry->pair.treatment = add_treatment(plan, &mitigation->action, own_guest);
    entry->pair.control = control_treatment(plan, entry, own_guest);
    entry->pair.washout = mitigation->flags & SEQUENCE_GATED ? 1 : 0;
}

int plan_build(struct plan *plan, const struct request *request, const struct environment *env,
               const char *const *defaults)
{
    TRY(plan_name(plan, request, defaults));
    plan->config = env->config;
    for (struct plan_entry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        int status = mitigation_prepare(&entry->mitigation, entry->mitigation.name, env);
        plan->has_broken_source = status && names_a_source(entry->mitigation.name);
        TRY(status);
        /* A user who did not name this VERW would take its cost for that of a buffer clear. */
        if (!entry->named && !defaults && same_text(entry->mitigation.stands_for, CLEARS_NOTHING) &&
            !entry->mitigation.reason)
            entry->mitigation.reason = "VERW clears nothing on this CPU; name it to time it anyway";
        assign_treatments(plan, entry);
    }
    return STATUS_OK;
}
