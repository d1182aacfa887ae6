/* The stock kernel that `io --guest=linux` boots. */
#pragma once

#include "host-vmm/host/host.h"

/* What every launch boots. */
struct linux_guest {
    const char *kernel, *release;
    const char *modules;       /* their folder, or NULL if there is none */
    int for_network, for_disk; /* an initramfs with iperf3 and one with fio; 0 until it is built */
};

/* kernel and modules are what the user named, or NULL. */
int kernel_find(struct linux_guest *guest, const struct host *host, const char *kernel,
                const char *modules, struct error *error);
/* Paths of those of the virtio drivers that are modules. The caller frees the list. */
struct texts kernel_drivers(const struct linux_guest *guest);
