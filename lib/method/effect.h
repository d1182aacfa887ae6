/* The effect check: does a barrier really make the CPU forget what our own code taught it? */
#pragma once

#include "lib/method/sequence.h"

enum effect_verdict { EFFECT_UNCHECKED, EFFECT_INCONCLUSIVE, EFFECT_ABSENT, EFFECT_SHOWN };

/* Cycles that the probe took in each of its three arms. */
struct effect {
    uint32_t negative; /* after the control */
    uint32_t treated;  /* after the barrier */
    uint32_t positive; /* with what it learnt made useless by other means */
    uint32_t clock;    /* the TSC cycles that CLOCK_CYCLES of the core's took; 0 if not known */
};

enum { EFFECT_TRIALS = 41 };

struct callable {
    sequence_fn run;
    struct sequence_context *context;
};

/* probe is PROBE_INDIRECT or PROBE_CACHE. */
struct effect effect_measure(enum probe probe, struct callable barrier, struct callable control,
                             uint64_t *runs);

/* How much longer the control takes after the barrier than after itself, EFFECT_TRIALS times. */
void effect_on_control(struct callable barrier, struct callable control, uint64_t *runs,
                       int32_t *delays);
/* Inconclusive unless the two controls are well apart and the barrier lies near one of them. */
enum effect_verdict effect_judge(const struct effect *effect);

extern const char *const effect_names[];

/* The gate: no figure without an effect, unless it is marked as unverified. */
enum gate { GATE_OPEN, GATE_UNVERIFIED, GATE_SHUT };

struct gate_terms {
    bool emulated; /* an emulator's timing follows its own caches, and says nothing of a barrier */
    bool on_silicon; /* nothing lies below that could swallow the write */
    bool forced;     /* the user asked for unverified figures */
};

struct effect_check {
    struct effect effect;
    enum effect_verdict verdict;
    enum gate gate;
    uint32_t attempts;
};

/* Judges the effect that was just measured. False if it is to be measured once more. */
bool effect_is_settled(struct effect_check *check, struct gate_terms terms);
