/* Runs every exit, route, effect check and calibration once, to qualify a machine. */
#pragma once

#include "bench/engine/session.h"
#include "bench/result/checks.h"

/* The session has its result, and a plan of the mitigations that have probes. */
int self_test(struct session *session, struct diagnosis *diagnosis, struct error *error);
