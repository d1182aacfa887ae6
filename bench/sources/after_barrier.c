/* Times plain blocks that follow one barrier, against blocks that follow its control. */
#include "bench/sources/after_barrier.h"

#include "bench/engine/describe.h"
#include "lib/method/core.h"

enum { BLOCKS = 5 }; /* of each kind; their median bears two disturbed ones */

/* Each exit's median time over some plain blocks, each of which follows one run of first. */
static int time_exits(struct testbed *testbed, struct subject *subject,
                      const struct plan_entry *own, uint32_t first, double *medians,
                      struct error *error)
{
    uint32_t times[BLOCK_EXITS][BLOCKS];
    struct stamp stamps[BLOCK_EXITS];
    struct counts counts;

    for (size_t block = 0; block < BLOCKS; block++) {
        testbed->loop.preludes[0] = testbed->area.callables[first];
        if (own->mitigation.leaves_stibp)
            testbed->loop.preludes[1] = testbed->area.callables[own->pair.control];
        TRY(testbed_block(testbed, (struct block_plan){0}, stamps, &counts, error));
        route_restore(&testbed->area.routes[first]);
        ledger_count(&subject->launch_data->ledger, 0, counts);
        for (size_t i = 0; i < BLOCK_EXITS; i++)
            times[i][block] = stamps[i].at - (i ? stamps[i - 1].at : testbed->loop.began);
    }
    for (size_t i = 0; i < BLOCK_EXITS; i++) {
        sort_samples(times[i], BLOCKS);
        uint32_t median = times[i][BLOCKS / 2];
        medians[i] = median;
    }
    return STATUS_OK;
}

int look_after_barrier(struct testbed *testbed, struct subject *subject, uint32_t entry,
                       struct error *error)
{
    const struct plan_entry *own = &subject->session->plan.entries[entry];
    const struct host *host = &testbed->env->host;
    struct after_barrier *seen = &subject->launch_data->after[entry];
    struct code_area *area = &testbed->area;
    double plain[BLOCK_EXITS];
    int32_t delays[EFFECT_TRIALS];

    /* Only the host's own loop can run a barrier once and then go on without it. */
    if (own->mitigation.kind != MITIGATION_ROUTE || !testbed->loop.code || seen->runs)
        return STATUS_OK;
    enum core_state before = core_state_now(host->core_probe);
    area->runs[own->pair.treatment] = 0;
    /* The control's blocks come first, so that a barrier that never settles is not in them. */
    TRY(time_exits(testbed, subject, own, own->pair.control, plain, error));
    TRY(time_exits(testbed, subject, own, own->pair.treatment, seen->excess, error));
    for (size_t i = 0; i < BLOCK_EXITS; i++)
        seen->excess[i] -= plain[i];
    seen->plain = plain[BLOCK_EXITS - 1];

    effect_on_control(area->callables[own->pair.treatment], area->callables[own->pair.control],
                      area->runs, delays);
    seen->route_cost = route_cost_of(delays).value;
    seen->runs = area->runs[own->pair.treatment];
    seen->state = core_state_between(before, core_state_now(host->core_probe));
    if (!host->emulated)
        seen->clock = (double)core_clock(0) / HUNDREDTHS;
    return STATUS_OK;
}
