/* What the probes found: the body of a result of kind verify. */
#pragma once

#include "bench/measure/session.h"
#include "bench/verify/effects/probes.h"

/* The mitigations that have a probe, ending in NULL. */
extern const char *const probed_mitigations[];

/* Probes each entry of the plan. The session has its result, and findings starts blank. */
int findings_gather(struct session *session, struct findings *findings);

/* probing.c. Measures this CPU's predictors, and adds their published and enumerated sizes. */
int predictors_open(struct session *session, struct predictors *predictors, struct sizes *sizes);
