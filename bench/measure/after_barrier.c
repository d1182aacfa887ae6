/* Times plain blocks that follow one barrier, against blocks that follow its control. */
#include "bench/measure/describe.h"
#include "bench/measure/exits.h"

enum { BLOCKS = 5 }; /* of each kind; their median bears two disturbed ones */

/*
 * Each plain exit's median time over some blocks, whose warm-up runs under lead. The guest's loop
 * has instructions of its own at the start of a block, and a barrier before the block would have
 * the first exit relearn those too.
 */
static int time_exits(struct testbed *testbed, struct subject *subject, struct lead lead,
                      double *medians)
{
    uint32_t times[CURVE_EXITS][BLOCKS];
    struct stamp stamps[BLOCK_EXITS];
    const struct stamp *plain = stamps + BLOCK_WARM_UP;
    struct counts counts;

    testbed->lead = lead;
    for (size_t block = 0; block < BLOCKS; block++) {
        TRY(testbed_block(testbed, (struct block_plan){0}, stamps, &counts));
        ledger_count(&subject->launch_data->ledger, 0, counts);
        for (size_t i = 0; i < CURVE_EXITS; i++)
            times[i][block] = plain[i].at - (i ? plain[i - 1].at : testbed->loop.began);
    }
    testbed->lead.is_set = false;
    for (size_t i = 0; i < CURVE_EXITS; i++) {
        sort_samples(times[i], BLOCKS);
        uint32_t median = times[i][BLOCKS / 2];
        medians[i] = median;
    }
    return STATUS_OK;
}

int look_after_barrier(struct testbed *testbed, struct subject *subject, uint32_t entry)
{
    const struct plan_entry *own = &subject->session->plan.entries[entry];
    const struct host *host = &testbed->env->host;
    struct after_barrier *seen = &subject->launch_data->after[entry];
    struct code_area *area = &testbed->area;
    struct lead lead = {.is_set = true, .leaves_stibp = own->mitigation.leaves_stibp};
    double plain[CURVE_EXITS];
    int32_t delays[EFFECT_TRIALS];

    /* Only the host's own loop can run a barrier once and then go on without it. */
    if (own->mitigation.kind != MITIGATION_ROUTE || !testbed->loop.code || seen->runs)
        return STATUS_OK;
    enum core_state before = core_state_now(host->core_probe);
    area->runs[own->pair.treatment] = 0;
    /* The control's blocks come first, so that a barrier that never settles is not in them. */
    lead.action = own->pair.control;
    TRY(time_exits(testbed, subject, lead, plain));
    lead.action = own->pair.treatment;
    TRY(time_exits(testbed, subject, lead, seen->excess));
    for (size_t i = 0; i < CURVE_EXITS; i++)
        seen->excess[i] -= plain[i];
    seen->plain = plain[CURVE_EXITS - 1];

    effect_on_control(area->callables[own->pair.treatment], area->callables[own->pair.control],
                      area->runs, delays);
    seen->route_cost = route_cost_of(delays).value;
    seen->runs = testbed->lead.runs + area->runs[own->pair.treatment];
    seen->state = core_state_between(before, core_state_now(host->core_probe));
    if (!host->emulated)
        seen->clock = (double)core_clock(0) / HUNDREDTHS;
    return STATUS_OK;
}
