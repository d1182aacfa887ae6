/* What `verify` times and counts. All of it stays inside one process of ours. For children only. */
#pragma once

#include "bench/verify/probes/job.h"
#include "lib/base/base.h"
#include "lib/method/effect.h"

/* stepping.c. The callable is entered through its counter. */
struct branch_counts count_branches(struct callable callable, uint64_t *runs);

/* predictors.c. Times a job on its placed code. plain is a placed function that only returns. */
double probe_time(const struct probe_job *job, struct callable code, struct callable plain,
                  uint64_t *random);
/* So many taken branches of one kind, and a return. */
struct code chain_code(enum branch_kind kind, uint32_t length);
