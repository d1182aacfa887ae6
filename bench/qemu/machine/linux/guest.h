/* The stock kernel that `io --guest=linux` boots, its programs, and the running guest. */
#pragma once

#include "bench/qemu/machine/machine.h"

/* kernel.c. What every launch boots. */
struct linux_guest {
    const char *kernel, *release;
    struct texts drivers;      /* the paths of those virtio drivers that are modules */
    int for_network, for_disk; /* an initramfs with iperf3 and one with fio; 0 until it is built */
};

/* kernel and modules are what the user named, or NULL. */
int kernel_find(struct linux_guest *guest, const struct host *host, const char *kernel,
                const char *modules);

/* initramfs.c. Builds the one that the workload needs, unless it is there. */
int initramfs_provide(struct linux_guest *guest, const struct workload *workload);

/* vm.c */
enum { IPERF_PORT = 5201, LINUX_DISK_MIB = 64 };

/* The caller has opened its preload. */
int linux_vm_boot(struct vm *vm, const struct host *host);
/* Runs a command in the guest. */
int linux_vm_run(struct vm *vm, const char *command, struct bytes *answer);

/* The same, where the answer is of no interest. */
int linux_vm_do(struct vm *vm, const char *command);
