/* Finds QEMU, builds its command line, and starts and stops it. */
#pragma once

#include "bench/qemu/machine/case.h"

struct qemu {
    pid_t pid;
    int output;
    const volatile struct abi_io_status *status; /* in the guest's RAM */
};

/* The words that every command line of ours starts with, and an option with its value. */
struct texts qemu_command(const struct io_case *what);
void qemu_option(struct texts *words, const char *name, const char *format, ...) PRINTF(3, 4);
/* pc where this QEMU has it, and otherwise q35. */
const char *qemu_machine(const char *program);
bool qemu_has_user_net(const char *program);
/* The firmware that starts fastest, if this QEMU has it. The default takes seconds on PVM. */
const char *qemu_quick_firmware(const char *program);
/* The host's half of device n, with the id bn. */
void qemu_add_device(struct texts *words, const struct io_case *what, const struct devices *devices,
                     uint32_t n);
/* A nameless file that QEMU will have open too. */
int inherited_file(const void *data, size_t size, int *fd, struct error *error);
/* Frees the words. */
int qemu_spawn(struct qemu *qemu, struct texts *words, struct error *error);
/* Fails, with its last words, if QEMU has ended. */
int qemu_check_alive(const struct qemu *qemu, struct error *error);
/* With our own guest. */
int qemu_start(struct qemu *qemu, const struct image *image, const struct io_case *what,
               const struct devices *devices, struct error *error);

/* Fails if QEMU has ended or the guest has reported an error. */
int qemu_check(const struct qemu *qemu, const struct io_case *what, struct error *error);
void qemu_stop(const struct qemu *qemu);
