/* `verify`: judges each probe against its controls. What is shown is an effect, and not security.
 */
#include <math.h>
#include <string.h>

#include "bench/run/jobs.h"
#include "bench/run/verify/probing.h"
#include "host-vmm/base/text.h"

/* Shares of the positive control. Between the two nothing is claimed. */
#define NEAR_ZERO 0.25
#define CLEARLY_THERE 0.3

struct controls {
    struct interval positive, negative;
    bool discriminate;
};

static struct controls read_controls(const struct probing *probing, double *positive,
                                     double *negative, double least)
{
    struct controls controls = {trimmed_interval(positive, probing->launches),
                                trimmed_interval(negative, probing->launches), false};
    controls.discriminate =
        !probing->plan->setting.host.emulated && controls.positive.low > least &&
        fmax(-controls.negative.low, controls.negative.high) < NEAR_ZERO * controls.positive.value;
    return controls;
}

/* Whether the signal is gone (-1), there (1) or neither (0). */
static int presence(const struct controls *controls, struct interval signal)
{
    if (!controls->discriminate)
        return 0;
    if (fmax(-signal.low, signal.high) < NEAR_ZERO * controls->positive.value)
        return -1;
    return signal.low > CLEARLY_THERE * controls->positive.value;
}

/* History counts as ended at the first depth where the gain is gone and stays gone at the next. */
static void describe_history(json_t *record, struct probing *probing,
                             const struct controls *controls)
{
    json_t *history = child_object(record, "history");
    int states[DEPTHS + 1] = {[DEPTHS] = -1};
    size_t end = 0, used = 0;
    SET_TEXT(history, "effect", "inconclusive");
    for (size_t i = 0; i < DEPTHS && controls->discriminate; i++) {
        json_t *point = json_pack("{si}", "taken_branches", (int)probe_depths[i]);
        struct interval gain = trimmed_interval(probing->depth_gain[i], probing->launches);
        states[i] = presence(controls, gain);
        set_interval(point, "gain", gain);
        json_array_append_new(child_array(history, "depths"), point);
    }
    for (; end < DEPTHS && (states[end] >= 0 || states[end + 1] >= 0); end++)
        used = states[end] > 0 ? end : used;
    if (end == DEPTHS)
        return;
    SET_TEXT(history, "effect", "shown");
    set_count(history, "survives", probe_depths[used]);
    set_count(history, "gone_after", probe_depths[end]);
}

static json_t *add_row(json_t *record, const struct mitigation *mitigation, const char *probe)
{
    json_t *row = record_add_row(record);
    SET_TEXT(row, "mitigation", "%s", mitigation->name);
    SET_TEXT(row, "status", "ok");
    SET_TEXT(row, "effect", "inconclusive");
    if (probe)
        SET_TEXT(row, "probe", "%s", probe);
    else
        row_withdraw(row, "unavailable",
                     mitigation->available ? "there is no probe for it: showing its effect would "
                                             "mean reading stale data or another context's state"
                                           : mitigation->reason);
    return row;
}

static void add_sequence(json_t *record, struct probing *probing, size_t index,
                         const struct controls *history, const struct controls *returns)
{
    const struct mitigation *mitigation = &probing->plan->entries[index].mitigation;
    enum probe probe = probing->entries[index].probe;
    json_t *row = add_row(record, mitigation,
                          probe == PROBE_HISTORY   ? "history"
                          : probe == PROBE_RETURNS ? "returns"
                                                   : NULL);
    if (probe != PROBE_NONE)
        set_count(row, "taken_branches", probing->entries[index].counts.taken);
    if (!row_is_ok(row))
        return;
    const struct controls *controls = probe == PROBE_HISTORY ? history : returns;
    struct interval signal = trimmed_interval(probing->entries[index].values, probing->launches);
    /* A clear works if the history's gain is gone, and a fill if the returns' delay is there. */
    int works = presence(controls, signal) * (probe == PROBE_HISTORY ? -1 : 1);
    SET_TEXT(row, "effect", "%s",
             effect_name(works > 0   ? EFFECT_SHOWN
                         : works < 0 ? EFFECT_ABSENT
                                     : EFFECT_INCONCLUSIVE));
    set_interval(row, "measured", signal);
    set_interval(row, "if_shown", probe == PROBE_HISTORY ? controls->negative : controls->positive);
    set_interval(row, "if_absent",
                 probe == PROBE_HISTORY ? controls->positive : controls->negative);
    row_describe_mitigation(row, mitigation);
    json_object_del(row, "control");
}

static void add_barrier(json_t *record, const struct mitigation *mitigation)
{
    json_t *row = add_row(record, mitigation,
                          !mitigation->checked               ? NULL
                          : mitigation->probe == PROBE_CACHE ? "cache"
                                                             : "indirect");
    if (mitigation->route_name)
        SET_TEXT(row, "route", "%s", mitigation->route_name);
    if (!mitigation->checked)
        return;
    SET_TEXT(row, "effect", "%s", effect_name(mitigation->verdict));
    set_interval(row, "measured", (struct interval){mitigation->effect.treated, NAN, NAN, NAN});
    set_interval(row, "if_shown", (struct interval){mitigation->effect.positive, NAN, NAN, NAN});
    set_interval(row, "if_absent", (struct interval){mitigation->effect.negative, NAN, NAN, NAN});
}

/* The plan kept only the route that it would use. */
static int add_each_route(json_t *record, struct plan *plan, struct error *error)
{
    int status = STATUS_OK;
    for (enum route_kind kind = ROUTE_KVM; kind <= ROUTE_PRCTL && !status; kind++) {
        struct mitigation mitigation;
        plan->setting.ibpb_route = kind;
        status = mitigation_resolve(&mitigation, "ibpb", &plan->setting, error);
        mitigation.route_name = kind == ROUTE_KVM ? "kvm" : "prctl";
        add_barrier(record, &mitigation);
    }
    plan->setting.ibpb_route = ROUTE_NONE;
    return status;
}

/* The first loop of a sweep from which every longer one clears the history. */
static void find_sweep_threshold(json_t *record)
{
    const json_t *first = NULL;
    double longest_failure = -1;
    size_t loops = 0;
    FOR_EACH(row, record_rows(record)) {
        if (starts_with(get_text(row, "mitigation"), "bhb:") &&
            (loops++, !text_is(row, "effect", "shown")))
            longest_failure = fmax(longest_failure, get_number(row, "taken_branches"));
    }
    FOR_EACH(row, record_rows(record)) {
        double taken = get_number(row, "taken_branches");
        if (starts_with(get_text(row, "mitigation"), "bhb:") && taken > longest_failure &&
            !(taken >= get_number(first, "taken_branches")))
            first = row;
    }
    if (loops > 1 && first)
        SET_TEXT(get(record, "history"), "gone_from", "%s", get_text(first, "mitigation"));
}

static int build_record(json_t *record, struct plan *plan, struct probing *probing,
                        struct error *error)
{
    /* A misprediction costs ten cycles or more: half of one for a branch, sixteen for the returns.
     */
    struct controls history =
        read_controls(probing, probing->depth_gain[0], probing->unlinked_gain, 2);
    struct controls returns =
        read_controls(probing, probing->skewed_delay, probing->plain_delay, 40);
    describe_history(record, probing, &history);
    set_count(child_object(record, "method"), "launches", probing->launches);
    for (size_t i = !plan->entries[0].named; i < plan->count; i++) {
        const struct mitigation *mitigation = &plan->entries[i].mitigation;
        if (strcmp(mitigation->name, "ibpb") == 0 && !plan->setting.ibpb_route)
            TRY(add_each_route(record, plan, error));
        else if (mitigation->kind == MITIGATION_ROUTE)
            add_barrier(record, mitigation);
        else
            add_sequence(record, probing, i, &history, &returns);
    }
    find_sweep_threshold(record);
    return STATUS_OK;
}

/* A barrier has a row for each route, and one that works is enough. */
static int conclude(const struct plan *plan, const json_t *record, struct error *error)
{
    int status = STATUS_OK;
    for (const struct plan_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++) {
        const char *name = entry->mitigation.name, *reason = "";
        bool shown = false, absent = false, probed = false;
        FOR_EACH(row, record_rows(record)) {
            if (!text_is(row, "mitigation", name))
                continue;
            shown |= text_is(row, "effect", "shown");
            absent |= text_is(row, "effect", "absent");
            probed |= row_is_ok(row);
            reason = get_text(row, "reason");
        }
        if (entry->named && absent && !shown)
            return FAIL(error, STATUS_FINDING, "the effect of %s is absent on this CPU", name);
        if (entry->named && !probed)
            status = FAIL(error, STATUS_UNAVAILABLE, "%s cannot be verified on this host: %s", name,
                          reason);
    }
    return status;
}

int verify(struct plan *plan, struct error *error)
{
    static const char *const defaults[] = {"bhb-short", "bhb-long",  "bhb-long-nofence",
                                           "bhb-tsx",   "rsb-one",   "rsb-fill",
                                           "ibpb",      "l1d-flush", NULL};
    TRY(plan_resolve(plan, defaults, error));
    plan->record = describe_run("verify", plan);
    struct probing *probing = shared_allocate(sizeof(*probing));
    probing->plan = plan;
    probing->random = plan->request->seed;
    int status = probing_run(probing, error);
    if (!status)
        status = build_record(plan->record, plan, probing, error);
    shared_free(probing, sizeof(*probing));
    plan->complete = !status;
    return status ? status : conclude(plan, plan->record, error);
}
