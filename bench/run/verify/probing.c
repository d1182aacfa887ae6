/* One child process for each launch, so that each has a placement of its own. */
#include "bench/run/verify/probing.h"

#include "bench/run/progress.h"
#include "host-vmm/mitigations/stage.h"

const uint32_t probe_depths[DEPTHS] = {0,  8,   16,  24,  32,  40,  48,  56,  64,  80,
                                       96, 112, 128, 160, 176, 192, 208, 256, 320, 400};

/* The slots after those of the depths; the plan's sequences follow. */
enum { SKEWED = DEPTHS, PLAIN, FIRST_ENTRY };

static void probe_entry(struct probing *probing, size_t index, struct stage *stage)
{
    const struct mitigation *mitigation = &probing->plan->entries[index].mitigation;
    struct arm arm = stage->arms[FIRST_ENTRY + index];
    if (probing->launch == 0) {
        probing->entries[index].counts = count_branches(arm, stage->runs);
        /* A user's sequence says what it is for by whether it leaves calls unmatched. */
        probing->entries[index].probe = mitigation->probe ? mitigation->probe
                                        : probing->entries[index].counts.unmatched_calls > 0
                                            ? PROBE_RETURNS
                                            : PROBE_HISTORY;
    }
    double *value = &probing->entries[index].values[probing->launch];
    if (probing->entries[index].probe == PROBE_RETURNS)
        *value = returns_time(arm, stage->runs) - returns_time(stage->arms[0], stage->runs);
    else if (probing->entries[index].probe == PROBE_HISTORY)
        *value = history_gain(arm, stage->runs, true, &probing->random);
}

static int launch_job(void *argument, struct error *error)
{
    struct probing *probing = argument;
    const struct plan *plan = probing->plan;
    struct action *actions = allocate(FIRST_ENTRY + plan->count, sizeof(*actions));
    struct stage stage;
    size_t launch = probing->launch;
    for (size_t i = 0; i < FIRST_ENTRY + plan->count; i++) {
        if (i >= FIRST_ENTRY)
            actions[i].code = plan->entries[i - FIRST_ENTRY].mitigation.action.code;
        else
            actions[i].code =
                i == SKEWED ? skewed_return : jumps_code(i < DEPTHS ? probe_depths[i] : 0);
    }
    TRY(cpu_pin(plan->setting.host.number, error));
    TRY(stage_open(&stage, actions, FIRST_ENTRY + plan->count, &plan->setting.host, -1,
                   &probing->random, error));

    for (size_t i = 0; i < plan->count; i++) {
        const struct mitigation *mitigation = &plan->entries[i].mitigation;
        if (mitigation->available && mitigation->kind == MITIGATION_SEQUENCE)
            probe_entry(probing, i, &stage);
        child_alive();
    }
    /* An emulator has no predictors to find, and would take minutes over it. */
    for (size_t depth = 0; depth < (plan->setting.host.emulated ? 1 : DEPTHS); depth++)
        probing->depth_gain[depth][launch] =
            history_gain(stage.arms[depth], stage.runs, true, &probing->random);
    probing->unlinked_gain[launch] =
        history_gain(stage.arms[0], stage.runs, false, &probing->random);
    if (!plan->setting.host.shadow_stack)
        probing->skewed_delay[launch] =
            returns_time(stage.arms[SKEWED], stage.runs) - returns_time(stage.arms[0], stage.runs);
    probing->plain_delay[launch] =
        returns_time(stage.arms[PLAIN], stage.runs) - returns_time(stage.arms[0], stage.runs);
    return STATUS_OK;
}

int probing_run(struct probing *probing, struct error *error)
{
    const struct host *host = &probing->plan->setting.host;
    int status = STATUS_OK;
    probing->launches = host->emulated ? 2 : PROBE_LAUNCHES;
    for (probing->launch = 0; !status && probing->launch < probing->launches; probing->launch++) {
        progress_show("verify", (double)probing->launch / (double)probing->launches);
        status = child_run(&(struct child){.what = "a probe",
                                           .job = launch_job,
                                           .argument = probing,
                                           .patience = host->patience * 3},
                           error);
    }
    return status;
}
