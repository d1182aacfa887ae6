/* The receiver of our own guest's packets. */
#pragma once

#include "bench/qemu/machine/case.h"

int network_open(struct devices *devices, const struct io_case *what, struct error *error);
int network_receive(struct devices *devices, double until, struct error *error);
