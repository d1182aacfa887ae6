/* One launch of our own guest under QEMU. */
#pragma once

#include "bench/qemu/io/job.h"

int io_launch(struct source *source, struct launch *launch, struct error *error);
/* For struct subject: the rates that follow from a launch's cycles an operation. */
void io_derive(const struct subject *subject, size_t entry, struct series *launches);
