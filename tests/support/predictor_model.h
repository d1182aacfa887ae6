/* What each probe would read on a CPU whose predictors have known sizes. */
#pragma once

#include "bench/verify/probes/job.h"

enum { MISS = 10 };

struct predictor_model {
    uint32_t length, depth;
    bool records[BRANCH_KINDS];
    double signal, noise;
    uint64_t random;
};

static inline double true_signal(const struct predictor_model *model, struct probe_job job,
                                 struct branch_counts counts)
{
    uint32_t recorded = 0, calls = counts.taken[BRANCH_CALL];
    uint32_t unmatched = calls - LEAST(calls, counts.taken[BRANCH_RETURN]);

    for (enum branch_kind kind = 0; kind < BRANCH_KINDS; kind++)
        if (model->records[kind])
            recorded += counts.taken[kind] + (kind >= BRANCH_CALL);
    if (job.kind == JOB_HISTORY)
        return recorded < model->length ? model->signal : 0;
    if (job.kind == JOB_PENDING_RETURNS)
        return unmatched ? 16 * MISS : 0;
    bool is_lost = MOST(job.nested, unmatched) + 2 > model->depth || job.discarded != unmatched;
    return job.kind == JOB_LAST_RETURN && is_lost ? MISS : 0;
}
