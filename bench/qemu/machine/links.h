/* Moves this process to a network namespace of its own, and makes the devices there. */
#pragma once

#include "bench/qemu/machine/case.h"

/* A tap for each vCPU. User-mode networking does without a namespace if that takes a user one. */
int taps_open(struct devices *devices, const struct io_case *what, struct error *error);
/* One tap behind a bridge; or, for user-mode networking, the namespace alone. */
int bridge_open(struct devices *devices, enum device_kind device, struct error *error);
