/* Runs every exit, route, effect check and calibration once, to qualify a machine. */
#pragma once

#include "bench/measure/records/diagnosis.h"
#include "bench/measure/session.h"

/* The session has its result, and a plan of the mitigations that have probes. */
int self_test(struct session *session, struct diagnosis *diagnosis, struct error *error);
