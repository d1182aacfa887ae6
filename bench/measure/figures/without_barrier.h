/*
 * Costs without the kernel's own barrier, from the two paths on which it never runs.
 *
 * The cancelled exit goes into KVM_RUN and back, and KERNEL_PART goes into the guest and back.
 * Their sum is nearly an exit to userspace, so what a real one takes beyond that sum is the
 * barrier.
 */
#pragma once

#include "bench/result/result.h"

/* That sum, with room for what it may miss. No figure unless both parts have one. */
struct interval exit_from_parts(const struct result *result);
/* Quotes each row on a real exit to userspace afresh, if the result has the parts for that. */
void add_costs_without_barrier(struct result *result);
void drop_rows_on(struct result *result, const char *exit);
