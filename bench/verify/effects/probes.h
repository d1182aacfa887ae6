/* Judges the probes of `verify` against their controls. An effect is shown, and never security. */
#pragma once

#include "bench/verify/probes/job.h"
#include "bench/verify/records/tuning.h"

struct reading {
    struct probe_job job;
    struct interval signal; /* across launches */
    struct branch_counts counts;
};

NAMED_LIST(probe_readings, struct reading);

/* What runs the jobs: the CPU, or in tests a model of one. */
struct prober {
    int (*read)(void *self, struct probe_readings *readings);
    void *self;
    bool is_emulated;      /* so it has no predictors to find */
    bool has_shadow_stack; /* so every call must have its return */
};

/* probes.c */
struct controls {
    struct interval positive, negative;
    bool discriminate;
};

/* least is what the positive control must come to, in cycles. */
struct controls controls_judge(struct interval positive, struct interval negative, double least);

enum presence { SIGNAL_UNCLEAR, SIGNAL_GONE, SIGNAL_THERE };

enum presence signal_presence(const struct controls *controls, struct interval signal);
/* The same, except that a signal which can be told from 0 is there, however small it is. */
enum presence strict_presence(const struct controls *controls, struct interval signal);

/* sizes.c. What the probes found of this CPU. */
struct predictors {
    struct prober prober;
    struct controls history, pending_returns, last_return;
    bool records[BRANCH_KINDS]; /* in its history */
    double clears_from;         /* recorded branches in a function that clears it; or NAN */
    double return_depth;        /* or NAN */
};

/* The caller sets the prober. sizes starts blank. */
int predictors_measure(struct predictors *predictors, struct sizes *sizes);

/* margins.c */
struct sequence_effect {
    struct code code;
    enum probe probe;
    /* Found: */
    struct effect_finding finding;
    double taken_branches;
    struct interval measured, if_shown, if_absent;
};

NAMED_LIST(sequence_effects, struct sequence_effect);

int effects_find(const struct predictors *predictors, struct sequence_effects *effects);

/* join.c. Gives each measured row the effect that was found for its code. Returns how many. */
size_t effects_join(struct result *result, const struct findings *findings);

/* search.c. Candidates stand in lines, along which a later one does more and mostly costs more. */
struct search {
    struct candidates all; /* line by line */
    size_t width;
    /* Each measures afresh: the first sets their findings, and the second their costs. */
    int (*probe)(void *self, const struct candidates *candidates);
    int (*time)(void *self, const struct candidates *candidates);
    void *self;
};

/* Whether it has the effect, with that margin unless it is NAN. A fill must replace every entry. */
bool finding_passes(struct effect_finding finding, double least_margin);
/* *winner is NULL if no candidate passes. */
int search_cheapest(const struct search *search, double least_margin, struct candidate **winner);
