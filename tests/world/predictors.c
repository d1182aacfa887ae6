/*
 * Branch predictors of known sizes. The code's branches are really counted, by stepping through it.
 *
 *   history=N   the taken branches that the history holds (100); with 0, no probe can tell
 *   returns=N   the depth of the return stack (32)
 */
#include "bench/verify/probes/probes.h"
#include "lib/method/arena.h"
#include "tests/support/predictor_model.h"
#include "tests/world/world.h"

/* Stepping is slow, so a job's own chain is known without it. */
static struct branch_counts branches_of(const struct probe_job *job, struct callable code)
{
    struct branch_counts counts = {0};
    uint64_t runs[ARENA_SLOTS];

    if (job->code.bytes)
        return count_branches(code, runs);
    counts.taken[job->chain_kind] = job->chain_length;
    return counts;
}

WRAPPED(double, probe_time, const struct probe_job *job, struct callable code,
        UNUSED struct callable plain, UNUSED uint64_t *random)
{
    struct predictor_model model = {.length = (uint32_t)setting("history", 100),
                                    .depth = (uint32_t)setting("returns", 32),
                                    .records = {true, true, true, true, true},
                                    .signal = 12};

    return true_signal(&model, *job, branches_of(job, code)) + 0.1 * normal();
}
