/* The gate of --fail-above, for compare and check. */
#pragma once

#include "bench/compare/records/comparison.h"

enum gate_scope {
    GATE_BOTH,
    GATE_COST,
    GATE_ROUND_TRIP,
    GATE_QUOTED /* the cost, or if it has none the round trip */
};

struct regression_gate {
    double limit; /* in percent, or in the unit of each row */
    bool is_percent;
    bool is_strict;        /* a missing row is a finding */
    bool needs_effects;    /* an effect that the old side may have had must be shown again */
    bool judges_code_only; /* only a sequence differs between the sides */
    enum gate_scope scope;

    /* Kept by the functions below: */
    size_t tested;
    struct texts reasons[JUDGED_FAIL + 1];
};

/* For a row that has nothing to be set against. */
struct gate_record gate_judge_first(struct regression_gate *gate, const struct row_key *key,
                                    const char *why);
/* Judges each row. Gives STATUS_FINDING for a rise, and STATUS_USAGE where it cannot tell. */
int gate_comparison(struct regression_gate *gate, struct result *result, struct error *error);
