/* One launch of the Linux guest, with short runs of iperf3 or fio in place of blocks. */
#pragma once

#include "bench/qemu/io/job.h"

/* These two are for a source and its subject. */
int linux_launch(struct source *source, struct launch *launch, struct error *error);
void linux_derive(const struct subject *subject, size_t entry, struct series *launches);
/* The least that a launch is expected to take on hardware. */
double linux_least_seconds(const struct io_case *what, uint32_t runs);
/* One for none, and two for each other row. */
uint32_t linux_runs_a_pass(const struct plan *plan);
