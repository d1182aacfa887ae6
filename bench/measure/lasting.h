/* Whether the run's barriers have left the core slower for good, as one Alder Lake was. */
#pragma once

#include "bench/measure/session.h"

/* Before anything that can issue a barrier. *before is NULL if the run will have none. */
int lasting_begin(const struct session *session, const char *const *defaults,
                  struct result **before);
/* Reads again, records both readings in the session's result, and warns of a slowdown. */
int lasting_end(const struct session *session, const struct result *before);
