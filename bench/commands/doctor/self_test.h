/* Runs every exit, route, effect check and calibration once, to qualify a machine. */
#pragma once

#include "bench/engine/session.h"

enum outcome { OUTCOME_UNSTATED, OUTCOME_PASS, OUTCOME_FAIL, OUTCOME_SKIP };

struct self_check {
    const char *group, *name;
    enum outcome outcome;
    struct interval cycles; /* an exit's round trip, or a mitigation's cost */
    struct interval direct;
    const char *detail;
    const char *published, *source;
};

struct self_checks {
    struct self_check **items;
    size_t count;
};

extern const struct schema self_check_schema;

/* The session has its result, and a plan of the mitigations that have probes. */
int self_test(struct session *session, struct self_checks *checks, struct error *error);
