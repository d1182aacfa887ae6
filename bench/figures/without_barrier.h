/* What a mitigation costs without the kernel's own barrier beneath it, from paths that lack it. */
#pragma once

#include "bench/result/result.h"

/*
 * Gives each row on a real exit to userspace its cost on the cancelled one, as a lower bound.
 * in_kernel, which may be NULL, has the same mitigations on an exit that stays in the kernel:
 * what they induce there stands for the entry and the handler that a cancelled exit leaves out.
 */
void add_costs_without_barrier(struct result *result, const struct result *in_kernel);
void drop_rows_reaching(struct result *result, enum reach reach);
