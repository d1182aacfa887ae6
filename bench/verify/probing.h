/* Runs the probes' jobs on this CPU. */
#pragma once

#include "bench/measure/session.h"
#include "bench/verify/effects/probes.h"

/* Measures this CPU's predictors, and sets the published and enumerated sizes beside them. */
int predictors_open(struct session *session, struct predictors *predictors, struct sizes *sizes,
                    struct error *error);
