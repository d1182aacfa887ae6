/* A running Linux guest that takes commands. */
#pragma once

#include "bench/qemu/machine/linux/kernel.h"
#include "bench/qemu/machine/qemu.h"
#include "bench/qemu/machine/threads.h"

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
