/* Decides from a probe and its two controls whether a signal is there, gone or unclear. */
#include "bench/analysis/probes.h"

#include <math.h>

#define NEAR_ZERO 0.25
#define CLEARLY_THERE 0.3

static bool is_near_zero(struct interval signal, struct interval positive)
{
    return fmax(-signal.low, signal.high) < NEAR_ZERO * positive.value;
}

struct controls controls_judge(struct interval positive, struct interval negative, double least)
{
    return (struct controls){positive, negative,
                             positive.low > least && is_near_zero(negative, positive)};
}

enum presence signal_presence(const struct controls *controls, struct interval signal)
{
    if (!controls->discriminate)
        return SIGNAL_UNCLEAR;
    if (is_near_zero(signal, controls->positive))
        return SIGNAL_GONE;
    return signal.low > CLEARLY_THERE * controls->positive.value ? SIGNAL_THERE : SIGNAL_UNCLEAR;
}

bool history_end(const enum presence *depths, size_t count, size_t *survives, size_t *gone_after)
{
    *survives = 0;
    for (size_t i = 0; i < count; i++) {
        *gone_after = i;
        if (depths[i] == SIGNAL_GONE && (i + 1 == count || depths[i + 1] == SIGNAL_GONE))
            return true;
        if (depths[i] == SIGNAL_THERE)
            *survives = i;
    }
    return false;
}
