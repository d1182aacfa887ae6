/* Finds whether each sequence has its effect, and by what margin. */
#include "bench/verify/effects/probes.h"

/* The sizes are known to within so many. */
enum { SIZE_TOLERANCE = 2 };

static double history_margin(const struct predictors *predictors, struct branch_counts counts,
                             enum effect_verdict effect)
{
    double margin = -predictors->clears_from;

    for (enum branch_kind kind = 0; kind < BRANCH_KINDS; kind++)
        margin += predictors->records[kind] ? counts.taken[kind] : 0;
    /* The probe saw what the code does, so the count gives way to it, or is no margin at all. */
    double agreeing = effect == EFFECT_SHOWN ? fmax(margin, 0) : fmin(margin, -1);
    return fabs(agreeing - margin) <= SIZE_TOLERANCE ? agreeing : NAN;
}

/* The entries that must be discarded after the code before an older one comes to the top. */
static int count_replaced(const struct predictors *predictors, struct sequence_effect *effect,
                          uint32_t calls)
{
    double depth = predictors->return_depth;
    SCOPED(probe_readings) readings = {0};
    bool all_lost = true;

    if (isnan(depth) || predictors->prober.has_shadow_stack)
        return STATUS_OK;
    for (uint32_t n = 0; n <= LEAST(calls, (uint32_t)depth - 1); n++)
        PUSH(readings, ((struct reading){.job = {JOB_LAST_RETURN, effect->code, .discarded = n}}));
    TRY(predictors->prober.read(predictors->prober.self, &readings));
    EACH(reading, readings) {
        enum presence delay = signal_presence(&predictors->last_return, reading.signal);
        if (delay == SIGNAL_GONE && isnan(effect->finding.margin))
            effect->finding.margin = reading.job.discarded;
        all_lost &= reading.signal.low > 0;
    }
    /* The probe's own two calls take entries too, so it cannot tell the last two from all. */
    if (isnan(effect->finding.margin) && all_lost && calls + 2 > depth)
        effect->finding.margin = fmin(calls, depth);
    effect->finding.margin_of = depth;
    return STATUS_OK;
}

/* A clear works if the history's gain is gone, and a fill if the returns' delay is there. */
static int judge(const struct predictors *predictors, struct sequence_effect *effect,
                 struct branch_counts counts)
{
    bool clears = effect->probe == PROBE_HISTORY;
    const struct controls *controls = clears ? &predictors->history : &predictors->pending_returns;
    enum presence presence = clears ? strict_presence(controls, effect->measured)
                                    : signal_presence(controls, effect->measured);

    effect->if_shown = clears ? controls->negative : controls->positive;
    effect->if_absent = clears ? controls->positive : controls->negative;
    effect->taken_branches = 0;
    for (enum branch_kind kind = 0; kind < BRANCH_KINDS; kind++)
        effect->taken_branches += counts.taken[kind];
    effect->finding = (struct effect_finding){EFFECT_INCONCLUSIVE, effect->probe, NAN, NAN};
    if (presence == SIGNAL_UNCLEAR)
        return STATUS_OK;
    effect->finding.effect = (presence == SIGNAL_GONE) == clears ? EFFECT_SHOWN : EFFECT_ABSENT;
    if (!clears)
        return count_replaced(predictors, effect, counts.taken[BRANCH_CALL]);
    effect->finding.margin = history_margin(predictors, counts, effect->finding.effect);
    return STATUS_OK;
}

int effects_find(const struct predictors *predictors, struct sequence_effects *effects)
{
    SCOPED(probe_readings) readings = {0};

    EACH(effect, *effects) {
        enum job_kind kind = effect.probe == PROBE_HISTORY ? JOB_HISTORY : JOB_PENDING_RETURNS;
        PUSH(readings, ((struct reading){.job = {.kind = kind, .code = effect.code}}));
        PUSH(readings, ((struct reading){.job = {.kind = JOB_COUNT, .code = effect.code}}));
    }
    TRY(predictors->prober.read(predictors->prober.self, &readings));
    for (size_t i = 0; i < effects->count; i++) {
        effects->items[i].measured = readings.items[2 * i].signal;
        TRY(judge(predictors, &effects->items[i], readings.items[2 * i + 1].counts));
    }
    return STATUS_OK;
}
