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
                const char *modules, struct error *error);

/* initramfs.c. Builds the one that the workload needs, unless it is there. */
int initramfs_provide(struct linux_guest *guest, const struct workload *workload,
                      struct error *error);

/* vm.c */
enum { IPERF_PORT = 5201, LINUX_DISK_MIB = 64 };

/* For a launch's own process, with which all of it ends. */
struct linux_vm {
    const struct io_case *what;
    struct devices devices;
    struct preload preload;
    struct qemu qemu;
    int channel; /* to the guest's first process */
};
/* The caller has opened its preload. */
int linux_vm_boot(struct linux_vm *vm, const struct host *host, struct error *error);
/* Runs a command in the guest. The caller frees its output. */
int linux_vm_run(struct linux_vm *vm, const char *command, struct bytes *output,
                 struct error *error);

/* The same, where the output is of no interest. */
int linux_vm_do(struct linux_vm *vm, const char *command, struct error *error);
