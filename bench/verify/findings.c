/* Gives each mitigation of a plan the rows of its probes. */
#include "bench/verify/findings.h"

#include "bench/measure/describe.h"
#include "host-vmm/sites/driver.h"

const char *const probed_mitigations[] = {"bhb-short", "bhb-long",  "bhb-long-nofence",
                                          "bhb-tsx",   "rsb-one",   "rsb-fill",
                                          "ibpb",      "l1d-flush", NULL};

/* The probe never follows from the code, or a broken sequence could choose one that it passes. */
static bool probe_applies(const struct session *session, const struct mitigation *mitigation,
                          enum probe probe)
{
    if (mitigation->reason || mitigation->kind != MITIGATION_SEQUENCE)
        return false;
    if (session->request->probe)
        return probe == session->request->probe;
    if (mitigation->probe)
        return probe == mitigation->probe;
    /* Beside its cost, a fence that is called absent would read as a fault. */
    return mitigation->is_users_own ||
           (probe == PROBE_HISTORY && session->result->kind == &verify_kind);
}

static struct probe_row *add_row(struct findings *findings, const struct mitigation *mitigation,
                                 enum probe probe)
{
    struct probe_row *found = schema_new(&probe_row_schema);

    PUSH(findings->rows, found);
    row_set_mitigation(&found->row, mitigation->name);
    found->row.status = ROW_OK;
    found->row.finding.effect = EFFECT_INCONCLUSIVE;
    found->row.finding.probe = probe;
    if (!probe)
        row_set_status(&found->row, ROW_UNAVAILABLE,
                       or_else(mitigation->reason,
                               "there is no probe for it: showing its effect would "
                               "mean reading stale data or another context's state"));
    return found;
}

static void add_sequence(const struct session *session, struct findings *findings,
                         const struct mitigation *mitigation, struct sequence_effects *effects)
{
    size_t before = effects->count;

    for (enum probe probe = PROBE_HISTORY; probe <= PROBE_RETURNS; probe++) {
        if (!probe_applies(session, mitigation, probe))
            continue;
        struct row *row = &add_row(findings, mitigation, probe)->row;
        describe_mitigation(row, mitigation);
        row->control = NULL;
        PUSH(*effects, ((struct sequence_effect){.code = mitigation->action.code, .probe = probe}));
    }
    if (effects->count == before)
        add_row(findings, mitigation, PROBE_NONE);
}

static void add_barrier(const struct session *session, struct findings *findings,
                        const struct mitigation *mitigation, enum route_kind route)
{
    /* An effect that the CPU never promised is not absent. */
    bool is_checked =
        mitigation->check.verdict == EFFECT_SHOWN ||
        (mitigation->check.verdict && !(mitigation->needs & ~session->env.host.cpu.features));
    struct probe_row *found =
        add_row(findings, mitigation, is_checked ? mitigation->probe : PROBE_NONE);

    found->row.variant.route = route_name(route);
    if (!is_checked)
        return;
    found->row.finding.effect = mitigation->check.verdict;
    found->measured = lone_value(mitigation->check.effect.treated);
    found->if_shown = lone_value(mitigation->check.effect.positive);
    found->if_absent = lone_value(mitigation->check.effect.negative);
}

/* The plan kept only the route that it would use. */
static int add_each_route(const struct session *session, struct findings *findings)
{
    struct environment env = session->env;

    for (env.ibpb_route = ROUTE_KVM; env.ibpb_route <= ROUTE_PRCTL; env.ibpb_route++) {
        struct mitigation mitigation;
        TRY(mitigation_prepare(&mitigation, "ibpb", &env));
        add_barrier(session, findings, &mitigation, env.ibpb_route);
    }
    return STATUS_OK;
}

/* The loop with the fewest taken branches, from which every loop with more clears the history. */
static void find_sweep_threshold(struct findings *findings)
{
    LIST(const struct probe_row *) loops = {0};
    const struct probe_row *first = NULL;
    double longest_failure = -1;

    EACH(found, findings->rows) {
        if (isnan(found->row.outer_count) || found->row.finding.probe != PROBE_HISTORY)
            continue;
        PUSH(loops, found);
        if (found->row.finding.effect != EFFECT_SHOWN)
            longest_failure = fmax(longest_failure, found->taken_branches);
    }
    EACH(found, loops) {
        if (found->taken_branches > longest_failure &&
            (!first || found->taken_branches < first->taken_branches))
            first = found;
    }
    if (loops.count > 1 && first)
        findings->sizes.history.gone_from = first->row.key.mitigation;
}

static void fill_rows(struct findings *findings, const struct sequence_effects *effects)
{
    const struct sequence_effect *effect = effects->items;

    EACH(found, findings->rows) {
        if (found->row.finding.probe < PROBE_HISTORY || effect == effects->items + effects->count)
            continue;
        found->row.finding = effect->finding;
        found->taken_branches = effect->taken_branches;
        found->measured = effect->measured;
        found->if_shown = effect->if_shown;
        found->if_absent = effect->if_absent;
        effect++;
    }
}

int findings_gather(struct session *session, struct findings *findings)
{
    const struct plan *plan = &session->plan;
    bool tries_routes = !session->env.ibpb_route && session->result->kind != &measure_kind;
    SCOPED(sequence_effects) effects = {0};
    struct predictors predictors;

    /* The baseline is in every plan, and gets a row only if it was named. */
    for (size_t i = plan->entries[0].named ? 0 : 1; i < plan->count; i++) {
        const struct mitigation *mitigation = &plan->entries[i].mitigation;
        if (same_text(mitigation->name, "ibpb") && tries_routes)
            TRY(add_each_route(session, findings));
        else if (mitigation->kind == MITIGATION_ROUTE)
            add_barrier(session, findings, mitigation, mitigation->action.route.kind);
        else
            add_sequence(session, findings, mitigation, &effects);
    }
    TRY(predictors_open(session, &predictors, &findings->sizes));
    TRY(effects_find(&predictors, &effects));
    fill_rows(findings, &effects);
    find_sweep_threshold(findings);
    return STATUS_OK;
}
