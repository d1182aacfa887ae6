/* What a barrier does to the exits that follow it, and to its own route. */
#pragma once

#include "bench/measure/subject.h"
#include "host-vmm/sites/testbed.h"

/* Once in a launch, before the barrier's placement. It does nothing for any other plan entry. */
int look_after_barrier(struct testbed *testbed, struct subject *subject, uint32_t entry,
                       struct error *error);
