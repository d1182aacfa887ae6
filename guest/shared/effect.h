/* The effect check: does a barrier really make the CPU forget what our own code taught it? */
#pragma once

#include "guest/shared/sequence.h"

enum effect_verdict { EFFECT_INCONCLUSIVE, EFFECT_ABSENT, EFFECT_SHOWN };

/* Cycles that the probe took in each of its three arms. */
struct effect {
    uint32_t negative; /* after the control */
    uint32_t treated;  /* after the barrier */
    uint32_t positive; /* with what it learnt made useless by other means */
};

struct arm {
    sequence_fn run;
    struct sequence_context *context;
};

/* probe is PROBE_INDIRECT or PROBE_CACHE. */
struct effect effect_measure(enum probe probe, struct arm barrier, struct arm control,
                             uint64_t *runs);

/* Inconclusive unless the two controls are well apart and the barrier lies near one of them. */
enum effect_verdict effect_judge(const struct effect *effect);

const char *effect_name(enum effect_verdict verdict);
