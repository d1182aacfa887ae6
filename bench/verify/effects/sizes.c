/* Finds the length of the branch history, what it records, and the depth of the return stack. */
#include "bench/verify/effects/probes.h"

/* A misprediction costs ten cycles or more: half of one for a branch, sixteen for the returns. */
enum { LEAST_BRANCH_SIGNAL = 2, LEAST_RETURNS_DELAY = 40 };
enum { RETURNS_STEP = 8 };

static int read_all(const struct predictors *predictors, struct probe_readings *readings)
{
    return predictors->prober.read(predictors->prober.self, readings);
}

static void add(struct probe_readings *readings, struct probe_job job)
{
    PUSH(*readings, ((struct reading){.job = job}));
}

static int read_controls(struct predictors *predictors)
{
    /* One unmatched call puts the return stack out of step. */
    uint32_t skew = predictors->prober.has_shadow_stack ? 0 : 1;
    const struct {
        struct controls *controls;
        struct probe_job positive, negative;
        double least;
    } probes[] = {
        {&predictors->history, {.kind = JOB_HISTORY}, {.kind = JOB_UNLINKED}, LEAST_BRANCH_SIGNAL},
        {&predictors->pending_returns,
         {.kind = JOB_PENDING_RETURNS, .chain_kind = BRANCH_CALL, .chain_length = skew},
         {.kind = JOB_PENDING_RETURNS},
         LEAST_RETURNS_DELAY},
        {&predictors->last_return,
         {.kind = JOB_LAST_RETURN, .nested = MOST_RETURNS},
         {.kind = JOB_LAST_RETURN},
         LEAST_BRANCH_SIGNAL}};
    SCOPED(probe_readings) readings = {0};

    for (size_t i = 0; i < COUNT(probes); i++) {
        add(&readings, probes[i].positive);
        add(&readings, probes[i].negative);
    }
    TRY(read_all(predictors, &readings));
    for (size_t i = 0; i < COUNT(probes); i++) {
        *probes[i].controls = controls_judge(readings.items[2 * i].signal,
                                             readings.items[2 * i + 1].signal, probes[i].least);
        probes[i].controls->discriminate &= !predictors->prober.is_emulated;
    }
    return STATUS_OK;
}

static struct probe_job job_of_size(enum job_kind kind, uint32_t size)
{
    if (kind == JOB_HISTORY)
        return (struct probe_job){.kind = kind, .chain_length = size};
    return (struct probe_job){.kind = kind, .nested = size};
}

static uint32_t size_of_job(const struct probe_readings *readings, size_t index)
{
    return readings->items[index].job.chain_length + readings->items[index].job.nested;
}

static bool has_forgotten(const struct predictors *predictors, const struct reading *reading)
{
    if (reading->job.kind == JOB_HISTORY)
        return strict_presence(&predictors->history, reading->signal) == SIGNAL_GONE;
    return signal_presence(&predictors->last_return, reading->signal) == SIGNAL_THERE;
}

/* The first reading that shows forgetting, and whose successor does too; or their count. */
static size_t first_forgotten(const struct predictors *predictors,
                              const struct probe_readings *readings)
{
    for (size_t i = 0; i < readings->count; i++) {
        const struct reading *next = &readings->items[LEAST(i + 1, readings->count - 1)];
        if (has_forgotten(predictors, &readings->items[i]) && has_forgotten(predictors, next))
            return i;
    }
    return readings->count;
}

/*
 * Reads jobs of widely spaced sizes, and then every size around the step in them. Noise can put
 * that step one place late, so the second pass starts two places before it. size is NAN if there is
 * none.
 */
static int find_size(const struct predictors *predictors, struct probe_readings *coarse,
                     double *size)
{
    SCOPED(probe_readings) fine = {0};

    *size = NAN;
    TRY(read_all(predictors, coarse));
    size_t step = first_forgotten(predictors, coarse);
    if (step == 0 || step == coarse->count)
        return STATUS_OK;
    uint32_t last = LEAST(size_of_job(coarse, step) + 3, size_of_job(coarse, coarse->count - 1));
    for (uint32_t n = size_of_job(coarse, step - LEAST(step, 2)); n <= last; n++)
        add(&fine, job_of_size(coarse->items[0].job.kind, n));
    TRY(read_all(predictors, &fine));
    step = first_forgotten(predictors, &fine);
    if (step < fine.count)
        *size = size_of_job(&fine, step);
    return STATUS_OK;
}

/* A kind is recorded if more of it than the history's length clears the history. */
static int find_recorded_kinds(struct predictors *predictors, struct history *history)
{
    static const char *const names[] = {"conditional", "jump", "indirect-jump", "call", "return"};
    enum branch_kind end = predictors->prober.has_shadow_stack ? BRANCH_CALL : BRANCH_KINDS;
    SCOPED(probe_readings) readings = {0};

    for (enum branch_kind kind = 0; kind < end; kind++)
        add(&readings, (struct probe_job){.kind = JOB_HISTORY,
                                          .chain_kind = kind,
                                          .chain_length = (uint32_t)predictors->clears_from + 8});
    TRY(read_all(predictors, &readings));
    for (enum branch_kind kind = 0; kind < end; kind++) {
        predictors->records[kind] =
            kind == BRANCH_CONDITIONAL ||
            readings.items[kind].signal.value < predictors->history.positive.value / 4;
        PUSH(*(predictors->records[kind] ? &history->records : &history->ignores), names[kind]);
    }
    return STATUS_OK;
}

static int measure_history(struct predictors *predictors, struct history *history)
{
    static const uint32_t lengths[] = {0,  8,   16,  24,  32,  40,  48,  56,  64,  80,
                                       96, 112, 128, 160, 176, 192, 208, 256, 320, 400};
    SCOPED(probe_readings) coarse = {0};

    for (size_t i = 0; i < COUNT(lengths); i++)
        add(&coarse, job_of_size(JOB_HISTORY, lengths[i]));
    TRY(find_size(predictors, &coarse, &predictors->clears_from));
    EACH(reading, coarse) {
        struct depth depth = {reading.job.chain_length, reading.signal};
        PUSH(history->depths, duplicate(&depth, sizeof(depth)));
    }
    if (isnan(predictors->clears_from))
        return STATUS_OK;
    TRY(find_recorded_kinds(predictors, history));
    history->effect = EFFECT_SHOWN;
    /* The call to the chain and its return lie between the probe's two branches too. */
    history->length = predictors->clears_from + predictors->records[BRANCH_CALL] +
                      predictors->records[BRANCH_RETURN];
    return STATUS_OK;
}

static int measure_returns(struct predictors *predictors, struct return_stack *returns)
{
    SCOPED(probe_readings) coarse = {0};
    double nested;

    for (uint32_t n = 0; n <= MOST_RETURNS; n += RETURNS_STEP)
        add(&coarse, job_of_size(JOB_LAST_RETURN, n));
    TRY(find_size(predictors, &coarse, &nested));
    /* The job makes one call to reach the nested ones. */
    predictors->return_depth = returns->depth = nested + 1;
    return STATUS_OK;
}

int predictors_measure(struct predictors *predictors, struct sizes *sizes)
{
    predictors->clears_from = predictors->return_depth = NAN;
    sizes->history.effect = EFFECT_INCONCLUSIVE;
    TRY(read_controls(predictors));
    if (predictors->history.discriminate)
        TRY(measure_history(predictors, &sizes->history));
    if (predictors->last_return.discriminate)
        TRY(measure_returns(predictors, &sizes->returns));
    return STATUS_OK;
}
