/* Decides from a probe and its two controls whether a signal is there, gone or unclear. */
#include "bench/verify/effects/probes.h"

#define NEAR_ZERO 0.25
#define CLEARLY_THERE 0.3
/* A trace must pass this test, and be this share of the whole signal, which bias is not. */
#define TRACE_LEVEL 0.002
#define LEAST_TRACE 0.04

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

enum presence strict_presence(const struct controls *controls, struct interval signal)
{
    bool has_trace =
        signal.p < TRACE_LEVEL && signal.value > LEAST_TRACE * controls->positive.value;

    return controls->discriminate && has_trace ? SIGNAL_THERE : signal_presence(controls, signal);
}
