/* Makes the guest's disks, and checks what it wrote to them. */
#pragma once

#include "bench/qemu/machine/case.h"

int disks_open(struct devices *devices, const struct io_case *what, struct error *error);
int disks_check(const struct devices *devices, const struct io_case *what, struct error *error);
