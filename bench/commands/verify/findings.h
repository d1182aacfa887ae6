/* What the probes found: the body of a result of kind verify. */
#pragma once

#include "bench/engine/session.h"

struct probe_row {
    struct row row;
    const char *effect, *probe;
    double taken_branches;
    struct interval measured, if_shown, if_absent;
};

struct depth {
    double taken_branches;
    struct interval gain;
};

struct history {
    const char *effect, *gone_from;
    double survives, gone_after;
    LIST(struct depth *) depths;
};

struct findings {
    LIST(struct probe_row *) rows;
    struct history history;
};

extern const struct schema findings_schema;
/* The mitigations that have a probe, ending in NULL. */
extern const char *const probed_mitigations[];

/* Probes each entry of the session's plan. findings starts blank. */
int findings_gather(struct session *session, struct findings *findings, struct error *error);
