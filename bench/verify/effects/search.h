/* The search of `tune`: the cheapest of many candidates that has an effect. */
#pragma once

#include "bench/verify/records/tuning.h"

/* Candidates stand in lines. Along a line, a later one does more, and mostly costs more. */
struct search {
    struct candidates all; /* line by line */
    size_t width;
    /* Each measures afresh: the first sets their findings, and the second their costs. */
    int (*probe)(void *self, const struct candidates *candidates, struct error *error);
    int (*time)(void *self, const struct candidates *candidates, struct error *error);
    void *self;
};

/* Whether it has the effect, with that margin unless it is NAN. A fill must replace every entry. */
bool finding_passes(struct effect_finding finding, double least_margin);
/* *winner is NULL if no candidate passes. */
int search_cheapest(const struct search *search, double least_margin, struct candidate **winner,
                    struct error *error);
