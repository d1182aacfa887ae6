/* What the probes found: the body of a result of kind verify. */
#pragma once

#include "bench/measure/session.h"
#include "bench/verify/records/checks.h"

/* The mitigations that have a probe, ending in NULL. */
extern const char *const probed_mitigations[];

/* Probes each entry of the plan. The session has its result, and findings starts blank. */
int findings_gather(struct session *session, struct findings *findings, struct error *error);
