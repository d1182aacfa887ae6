/* Whether the run's barriers have left the core slower for good, as one Alder Lake was. */
#pragma once

#include "bench/measure/run.h"

struct lasting {
    const struct session *session;
    __typeof__(auxiliary_run) *run; /* makes a reading */
    struct result *before;          /* stays NULL if the run will have no barrier */
};

/* Before anything that can issue a barrier. */
int lasting_begin(struct lasting *lasting, const char *const *defaults);
/* Reads again, records both readings in the session's result, and warns of a slowdown. */
int lasting_end(const struct lasting *lasting);
