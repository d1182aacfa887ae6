/* The programs that the Linux guest runs. */
#pragma once

#include "bench/qemu/machine/case.h"
#include "bench/qemu/machine/linux/kernel.h"

/* Builds the one that the workload needs, unless it is there. */
int initramfs_provide(struct linux_guest *guest, const struct workload *workload,
                      struct error *error);
