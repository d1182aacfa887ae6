/* Interleaving hides a slowdown that outlasts a block, so the plain exit is timed around a run. */
#pragma once

#include "bench/engine/session.h"

/* Whether the run will issue a barrier. It must be known before any trial of one. */
bool carry_over_matters(const struct session *session);
/* The baseline alone, as an auxiliary run (auxiliary_run.h). */
int time_plain_exit(const struct session *session, const struct exit_type *exit,
                    struct result **result);
