/* One launch of `io`: a fresh QEMU, its back ends, and time slices in place of blocks. */
#pragma once

#include "bench/engine/launches.h"
#include "host-vmm/base/child.h"

enum backend { BACKEND_DISK, BACKEND_USER, BACKEND_TAP, BACKEND_VHOST };

struct workload {
    const char *name, *guest_name;
    enum backend backend;
};

struct io_case {
    const struct workload *workload;
    uint32_t vcpus, depth;
    bool ioeventfd;
    const char *qemu, *machine, *firmware; /* firmware is NULL for QEMU's own choice */
};

/* threads.c. The CPUs that a run may use: all of one core type. */
cpu_set_t io_cpus(const struct host *host);
/* Whether there is a CPU for each vCPU and one more. */
bool io_has_room(const struct host *host, uint32_t vcpus);

struct pinning {
    size_t count, cpus[IO_MAX_VCPUS];
};

/* Where there is room, sets a CPU aside for each vCPU, and moves this process to the rest. */
struct pinning cpus_divide(const struct host *host, uint32_t vcpus);
void vcpus_pin(const struct preload *preload, const struct pinning *pinning);
/* The next QEMU loads the library, which stays idle until a cell is held. */
int qemu_preload(const struct launch *launch, struct preload *preload, struct error *error);
int qemu_check_library(const struct preload *preload, struct error *error);
/* When QEMU has stopped: the library's counts of exits and of runs go into the ledger. */
int qemu_count_exits(const struct preload *preload, struct subject *subject, struct error *error);

/* The host's ends of the devices. All are nameless, so they vanish with the launch's process. */
struct backends {
    int device[IO_MAX_VCPUS]; /* a disk file or a tap */
    int vhost[IO_MAX_VCPUS];
    int receiver;
    uint16_t port;
    uint64_t received, received_from[IO_MAX_VCPUS];
};

/* disk.c */
int disks_open(struct backends *backends, const struct io_case *what, struct error *error);
int disks_check(const struct backends *backends, const struct io_case *what, struct error *error);

/* network.c */
int network_open(struct backends *backends, const struct io_case *what, struct error *error);
int network_receive(struct backends *backends, double until, struct error *error);

/* qemu.c */
struct qemu {
    pid_t pid;
    int output;
    const volatile struct abi_io_status *status; /* in the guest's RAM */
};

/* The words that every command line of ours starts with, and an option with its value. */
struct texts qemu_command(const char *program);
void qemu_option(struct texts *words, const char *name, const char *format, ...) PRINTF(3, 4);
/* The program of that name if it exists, or with NULL the first of the usual ones. Else NULL. */
const char *qemu_find(const char *name);
/* pc where this QEMU has it, and otherwise q35. */
const char *qemu_machine(const char *program);
bool qemu_has_user_net(const char *program);
/* The firmware that starts fastest, if this QEMU has it. The default takes seconds on PVM. */
const char *qemu_quick_firmware(const char *program);
int qemu_start(struct qemu *qemu, const struct image *image, const struct io_case *what,
               const struct backends *backends, struct error *error);

/* Fails if QEMU has ended or the guest has reported an error. */
int qemu_check(const struct qemu *qemu, const struct io_case *what, struct error *error);
void qemu_stop(const struct qemu *qemu);

/* slices.c. What a source's self points to, in shared memory. */
struct io_source {
    struct io_case what;
    uint64_t sent, received; /* over all launches */
};

int io_launch(struct source *source, struct launch *launch, struct error *error);
/* For struct subject: the rates that follow from a launch's cycles an operation. */
void io_derive(const struct subject *subject, size_t entry, struct series *launches);
