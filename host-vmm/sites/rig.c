/* Hands each step of a launch to the exit's back end, and runs the hot loop for those that use it.
 */
#include "host-vmm/sites/rig.h"

#include "host-vmm/base/child.h"

int rig_open(struct rig *rig, struct error *error)
{
    const char *refusal = site_refuses(rig->setting->site, rig->exit->needs & OFFERS_NO_GUEST);

    /* Not even the baseline can run at a site that is inside the guest. */
    if (refusal)
        return FAIL(error, STATUS_UNAVAILABLE, "%s", refusal);
    TRY(cpu_pin(rig->cpu, error));
    return rig->exit->backend->open(rig, error);
}

int rig_move(struct rig *rig, struct error *error)
{
    if (rig->loop.code)
        TRY(stage_move(&rig->stage, rig->cells, rig->cell_count, &rig->random, error));
    return rig->exit->backend->move ? rig->exit->backend->move(rig, error) : STATUS_OK;
}

int rig_block(struct rig *rig, struct turn turn, struct stamp *stamps, struct counts *counts,
              struct error *error)
{
    *counts = (struct counts){.planned = BLOCK_EXITS};
    TRY(rig->exit->backend->block(rig, turn, stamps, counts, error));
    child_alive();
    return STATUS_OK;
}

int rig_idle(struct rig *rig, struct error *error)
{
    return rig->exit->backend->idle ? rig->exit->backend->idle(rig, error) : STATUS_OK;
}

int rig_close(struct rig *rig, struct error *error)
{
    return rig->exit->backend->close ? rig->exit->backend->close(rig, error) : STATUS_OK;
}

int rig_open_loop(struct rig *rig, struct hot_loop loop, struct error *error)
{
    TRY(stage_open(&rig->stage, rig->cells, rig->cell_count, &rig->setting->host, loop.block.vcpu,
                   &rig->random, error));
    rig->loop = loop;
    hot_loop_place(&rig->loop, rig->stage.loops, rig->stage.runs);
    return STATUS_OK;
}

uint32_t rig_run_loop(struct rig *rig, struct turn turn, struct stamp *stamps, uint64_t *runs)
{
    struct stage *stage = &rig->stage;
    struct route *route = &stage->routes[turn.cell];

    stage->runs[turn.cell] = 0;
    route->refusals = 0;
    uint32_t events = hot_loop_run(&rig->loop, stage->arms[turn.cell], turn.direct, stamps);
    *runs = stage->runs[turn.cell] - route->refusals;
    route_restore(route);
    return events;
}
