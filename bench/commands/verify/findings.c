/* Judges each probe against its controls. */
#include "bench/commands/verify/findings.h"

#include <math.h>

#include "bench/analysis/probes.h"
#include "bench/engine/describe.h"
#include "bench/sources/probes.h"
#include "host-vmm/base/child.h"
#include "host-vmm/sites/driver.h"

/* A misprediction costs ten cycles or more: half of one for a branch, sixteen for the returns. */
enum { LEAST_HISTORY_GAIN = 2, LEAST_RETURNS_DELAY = 40 };

const char *const probed_mitigations[] = {"bhb-short", "bhb-long",  "bhb-long-nofence",
                                          "bhb-tsx",   "rsb-one",   "rsb-fill",
                                          "ibpb",      "l1d-flush", NULL};

struct verifier {
    struct session *session;
    struct findings *findings;
    struct probing *probing;
    struct controls history, returns;
};

static struct interval across_launches(const struct verifier *verifier, const double *values)
{
    return trimmed_interval(values, verifier->probing->launches);
}

static struct controls read_controls(const struct verifier *verifier, const double *positive,
                                     const double *negative, double least)
{
    struct controls controls = controls_judge(across_launches(verifier, positive),
                                              across_launches(verifier, negative), least);
    if (verifier->session->env.host.emulated)
        controls.discriminate = false;
    return controls;
}

static void describe_history(const struct verifier *verifier, struct history *history)
{
    enum presence found[DEPTHS];
    size_t survives, gone_after;
    history->effect = EFFECT_INCONCLUSIVE;
    if (!verifier->history.discriminate)
        return;
    for (size_t i = 0; i < DEPTHS; i++) {
        struct depth depth = {probe_depths[i],
                              across_launches(verifier, verifier->probing->depth_gain[i])};
        found[i] = signal_presence(&verifier->history, depth.gain);
        PUSH(history->depths, duplicate(&depth, sizeof(depth)));
    }
    if (!history_end(found, DEPTHS, &survives, &gone_after))
        return;
    history->effect = EFFECT_SHOWN;
    history->survives = probe_depths[survives];
    history->gone_after = probe_depths[gone_after];
}

static struct probe_row *add_row(const struct verifier *verifier,
                                 const struct mitigation *mitigation, enum probe probe)
{
    struct probe_row *found = schema_new(&probe_row_schema);
    PUSH(verifier->findings->rows, found);
    row_set_mitigation(&found->row, mitigation->name);
    found->row.status = ROW_OK;
    found->effect = EFFECT_INCONCLUSIVE;
    found->probe = probe == PROBE_BUFFERS ? PROBE_NONE : probe;
    if (!found->probe)
        row_set_status(&found->row, ROW_UNAVAILABLE,
                       or_else(mitigation->reason,
                               "there is no probe for it: showing its effect would "
                               "mean reading stale data or another context's state"));
    return found;
}

static void add_sequence(const struct verifier *verifier, size_t index, enum probe probe)
{
    const struct mitigation *mitigation = &verifier->session->plan.entries[index].mitigation;
    struct probe_row *found = add_row(verifier, mitigation, probe);
    found->taken_branches = (double)verifier->probing->entries[index].counts.taken;
    /* A clear works if the history's gain is gone, and a fill if the returns' delay is there. */
    bool clears = probe == PROBE_HISTORY;
    const struct controls *controls = clears ? &verifier->history : &verifier->returns;
    found->measured = across_launches(verifier, clears ? verifier->probing->entries[index].gain
                                                       : verifier->probing->entries[index].delay);
    found->if_shown = clears ? controls->negative : controls->positive;
    found->if_absent = clears ? controls->positive : controls->negative;
    enum presence presence = signal_presence(controls, found->measured);
    enum presence wanted = clears ? SIGNAL_GONE : SIGNAL_THERE;
    if (presence != SIGNAL_UNCLEAR)
        found->effect = presence == wanted ? EFFECT_SHOWN : EFFECT_ABSENT;
    describe_mitigation(&found->row, mitigation);
    found->row.control = NULL;
}

static void add_probes(const struct verifier *verifier, size_t index)
{
    const struct mitigation *mitigation = &verifier->session->plan.entries[index].mitigation;
    size_t before = verifier->findings->rows.count;

    for (enum probe probe = PROBE_HISTORY; probe <= PROBE_RETURNS; probe++)
        if (probe_applies(verifier->probing, mitigation, probe))
            add_sequence(verifier, index, probe);
    if (verifier->findings->rows.count == before)
        add_row(verifier, mitigation, PROBE_NONE);
}

static struct probe_row *add_barrier(const struct verifier *verifier,
                                     const struct mitigation *mitigation, enum route_kind route)
{
    struct probe_row *found =
        add_row(verifier, mitigation, mitigation->check.verdict ? mitigation->probe : PROBE_NONE);
    found->row.variant.route = route_name(route);
    if (mitigation->check.verdict) {
        found->effect = mitigation->check.verdict;
        found->measured = lone_value(mitigation->check.effect.treated);
        found->if_shown = lone_value(mitigation->check.effect.positive);
        found->if_absent = lone_value(mitigation->check.effect.negative);
    }
    return found;
}

/* The plan kept only the route that it would use. */
static int add_each_route(const struct verifier *verifier, struct error *error)
{
    struct environment env = verifier->session->env;
    for (env.ibpb_route = ROUTE_KVM; env.ibpb_route <= ROUTE_PRCTL; env.ibpb_route++) {
        struct mitigation mitigation;
        TRY(mitigation_prepare(&mitigation, "ibpb", &env, error));
        add_barrier(verifier, &mitigation, env.ibpb_route);
    }
    return STATUS_OK;
}

/* The first loop of a sweep from which every longer one clears the history. */
static void find_sweep_threshold(struct findings *findings)
{
    const struct probe_row *first = NULL;
    double longest_failure = -1;
    size_t loops = 0;
    EACH(found, findings->rows) {
        if (isnan(found->row.outer_count) || found->probe != PROBE_HISTORY)
            continue;
        loops++;
        if (!(found->effect == EFFECT_SHOWN))
            longest_failure = fmax(longest_failure, found->taken_branches);
    }
    EACH(found, findings->rows) {
        if (found->row.outer_count > 0 && found->probe == PROBE_HISTORY &&
            found->taken_branches > longest_failure &&
            (!first || found->taken_branches < first->taken_branches))
            first = found;
    }
    if (loops > 1 && first)
        findings->history.gone_from = first->row.key.mitigation;
}

static int judge(struct verifier *verifier, struct error *error)
{
    const struct plan *plan = &verifier->session->plan;
    const struct probing *probing = verifier->probing;
    verifier->history =
        read_controls(verifier, probing->depth_gain[0], probing->unlinked_gain, LEAST_HISTORY_GAIN);
    verifier->returns =
        read_controls(verifier, probing->skewed_delay, probing->plain_delay, LEAST_RETURNS_DELAY);
    describe_history(verifier, &verifier->findings->history);
    /* The baseline is in every plan, and gets a row only if it was named. */
    for (size_t i = plan->entries[0].named ? 0 : 1; i < plan->count; i++) {
        const struct mitigation *mitigation = &plan->entries[i].mitigation;
        if (same_text(mitigation->name, "ibpb") && !verifier->session->env.ibpb_route)
            TRY(add_each_route(verifier, error));
        else if (mitigation->kind == MITIGATION_ROUTE)
            add_barrier(verifier, mitigation, mitigation->action.route.kind);
        else
            add_probes(verifier, i);
    }
    find_sweep_threshold(verifier->findings);
    return STATUS_OK;
}

int findings_gather(struct session *session, enum probe probe, struct findings *findings,
                    struct error *error)
{
    struct verifier verifier = {.session = session,
                                .findings = findings,
                                .probing = shared_allocate(sizeof(struct probing))};
    verifier.probing->chosen = probe;
    int status = probing_run(session, verifier.probing, error);

    if (!status)
        status = judge(&verifier, error);
    shared_free(verifier.probing, sizeof(struct probing));
    return status;
}
