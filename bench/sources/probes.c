/* Runs the history and return probes, with a fresh process and placement for each launch. */
#include "bench/sources/probes.h"

#include "bench/engine/launches.h"
#include "host-vmm/base/child.h"
#include "host-vmm/sites/code_area.h"

const uint32_t probe_depths[DEPTHS] = {0,  8,   16,  24,  32,  40,  48,  56,  64,  80,
                                       96, 112, 128, 160, 176, 192, 208, 256, 320, 400};

/* The slots after those of the depths; the plan's sequences follow. */
enum { SKEWED = DEPTHS, PLAIN, FIRST_ENTRY };

bool probe_applies(const struct probing *probing, const struct mitigation *mitigation,
                   enum probe probe)
{
    if (mitigation->reason || mitigation->kind != MITIGATION_SEQUENCE)
        return false;
    if (probing->chosen)
        return probe == probing->chosen;
    if (mitigation->probe)
        return probe == mitigation->probe;
    return mitigation->from_file || probe == PROBE_HISTORY;
}

static double returns_delay(struct code_area *area, size_t slot)
{
    return returns_time(area->callables[slot], area->runs) -
           returns_time(area->callables[0], area->runs);
}

static void probe_entry(struct probing *probing, struct launch *launch, size_t index,
                        struct code_area *area)
{
    const struct mitigation *mitigation = &launch->session->plan.entries[index].mitigation;
    struct callable callable = area->callables[FIRST_ENTRY + index];
    if (launch->number == 0)
        probing->entries[index].counts = count_branches(callable, area->runs);
    if (probe_applies(probing, mitigation, PROBE_RETURNS))
        probing->entries[index].delay[launch->number] = returns_delay(area, FIRST_ENTRY + index);
    if (probe_applies(probing, mitigation, PROBE_HISTORY))
        probing->entries[index].gain[launch->number] =
            history_gain(callable, area->runs, true, &launch->seed);
}

static int launch_probes(struct source *source, struct launch *launch, struct error *error)
{
    struct probing *probing = source->self;
    const struct plan *plan = &launch->session->plan;
    const struct host *host = &launch->session->env.host;
    struct action *actions = allocate(FIRST_ENTRY + plan->count, sizeof(*actions));
    struct code_area area;
    size_t n = launch->number;
    for (size_t i = 0; i < DEPTHS; i++)
        actions[i].code = jumps_code(probe_depths[i]);
    actions[SKEWED].code = skewed_return;
    actions[PLAIN].code = jumps_code(0);
    for (size_t i = 0; i < plan->count; i++)
        actions[FIRST_ENTRY + i].code = plan->entries[i].mitigation.action.code;
    TRY(cpu_pin(host->number, error));
    TRY(code_area_open(&area, actions, FIRST_ENTRY + plan->count, host, -1, &launch->seed, error));
    for (size_t i = 0; i < plan->count; i++) {
        const struct mitigation *mitigation = &plan->entries[i].mitigation;
        if (!mitigation->reason && mitigation->kind == MITIGATION_SEQUENCE)
            probe_entry(probing, launch, i, &area);
        child_alive();
    }
    /* An emulator has no predictors to find, and would take minutes over it. */
    size_t depths = host->emulated ? 1 : DEPTHS;
    for (size_t depth = 0; depth < depths; depth++)
        probing->depth_gain[depth][n] =
            history_gain(area.callables[depth], area.runs, true, &launch->seed);
    probing->unlinked_gain[n] = history_gain(area.callables[0], area.runs, false, &launch->seed);
    if (!host->shadow_stack)
        probing->skewed_delay[n] = returns_delay(&area, SKEWED);
    probing->plain_delay[n] = returns_delay(&area, PLAIN);
    return STATUS_OK;
}

int probing_run(struct session *session, struct probing *probing, struct error *error)
{
    const struct host *host = &session->env.host;
    struct source source = {.label = "verify",
                            .launch = launch_probes,
                            .self = probing,
                            .what = "a probe",
                            .timeout = host->timeout * 3,
                            .weight = 1,
                            .launches = host->emulated ? 2 : PROBE_LAUNCHES};
    TRY(launches_run(session, &source, 1, (struct budget){0}, error));
    probing->launches = source.done;
    if (source.done < source.launches)
        return FAIL(error, STATUS_FAILED, "%s", source.last_failure);
    return STATUS_OK;
}
