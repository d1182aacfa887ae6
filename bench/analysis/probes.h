/* Judges the probes of `verify` against their controls. An effect is shown, and never security. */
#pragma once

#include "bench/stats/stats.h"
#include "guest/shared/effect.h"

struct controls {
    struct interval positive, negative;
    bool discriminate;
};

/* least is what the positive control must come to, in cycles. */
struct controls controls_judge(struct interval positive, struct interval negative, double least);

enum presence { SIGNAL_UNCLEAR, SIGNAL_GONE, SIGNAL_THERE };

enum presence signal_presence(const struct controls *controls, struct interval signal);

/*
 * Where the history ends: at the first depth at which the gain is gone and stays gone at the next.
 * Gives that depth's index and that of the last one with a gain, or false.
 */
bool history_end(const enum presence *depths, size_t count, size_t *survives, size_t *gone_after);
