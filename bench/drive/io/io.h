/* What `io` runs: for each launch a fresh QEMU, its back ends, and one of two guests. */
#pragma once

#include "bench/engine/launches.h"
#include "host-vmm/base/child.h"

enum device_kind { DEVICE_DISK, DEVICE_USER, DEVICE_TAP, DEVICE_VHOST };

struct workload {
    const char *name, *guest_name;
    enum device_kind device;
};

struct io_case {
    const struct workload *workload;
    const struct linux_guest *linux_guest;
    uint32_t vcpus, depth, streams;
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
/* The next QEMU loads the library, which stays idle until a treatment is held. */
int qemu_preload(const struct launch *launch, struct preload *preload, struct error *error);
int qemu_check_library(const struct preload *preload, struct error *error);
/* When QEMU has stopped: the library's counts of exits and of runs go into the ledger. */
int qemu_count_exits(const struct preload *preload, struct subject *subject, struct error *error);

/* The host's ends of the devices. All are nameless, so they vanish with the launch's process. */
struct devices {
    int file[IO_MAX_VCPUS]; /* a disk file or a tap */
    int vhost[IO_MAX_VCPUS];
    bool isolated;
    int receiver;
    uint16_t port;
    uint64_t received, received_from[IO_MAX_VCPUS];
};

/* disk.c */
int disks_open(struct devices *devices, const struct io_case *what, struct error *error);
int disks_check(const struct devices *devices, const struct io_case *what, struct error *error);

/* links.c. Moves this process to a network namespace of its own, and makes the devices there. */
/* A tap for each vCPU. User-mode networking does without a namespace if that takes a user one. */
int taps_open(struct devices *devices, const struct io_case *what, struct error *error);
/* One tap behind a bridge; or, for user-mode networking, the namespace alone. */
int bridge_open(struct devices *devices, enum device_kind device, struct error *error);

/* network.c. The receiver of our own guest's packets. */
int network_open(struct devices *devices, const struct io_case *what, struct error *error);
int network_receive(struct devices *devices, double until, struct error *error);

/* qemu.c */
struct qemu {
    pid_t pid;
    int output;
    const volatile struct abi_io_status *status; /* in the guest's RAM */
};

/* The words that every command line of ours starts with, and an option with its value. */
struct texts qemu_command(const struct io_case *what);
void qemu_option(struct texts *words, const char *name, const char *format, ...) PRINTF(3, 4);
/* The program of that name if it exists, or with NULL the first of the usual ones. Else NULL. */
const char *qemu_find(const char *name);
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

/* slices.c. What a source's self points to, in shared memory. */
struct io_source {
    struct io_case what;
    /* Over all launches: */
    uint64_t sent, received;     /* of our own guest */
    double seconds[ARENA_SLOTS]; /* of Linux's runs, by treatment */
    uint64_t user_exits[ARENA_SLOTS];
    bool has_statistics;
};

int io_launch(struct source *source, struct launch *launch, struct error *error);
/* For struct subject: the rates that follow from a launch's cycles an operation. */
void io_derive(const struct subject *subject, size_t entry, struct series *launches);

enum { MAX_CASES = 160 };

/* In shared memory. */
struct io_job {
    struct session *session;
    const struct io_guest *guest;
    const char *kernel, *modules; /* as the user named them, or NULL */
    size_t count;
    struct source sources[MAX_CASES];
    struct io_source cases[MAX_CASES];
};

struct io_guest {
    const char *name;
    const struct workload *workloads; /* ending in one without a name */
    bool is_linux;
    int (*check)(struct io_job *job, struct error *error); /* before anything runs; may be NULL */
    void (*open_source)(struct io_job *job, struct source *source, const struct io_case *what);
    int (*run)(struct io_job *job, struct error *error);
};

extern const struct io_guest builtin_io_guest;

/* job.c */
int io_job_run(struct io_job *job, const char *qemu, struct error *error);
/* For open_source(), once the source has its label. */
struct subject *io_open_rows(struct session *session, struct source *source,
                             const struct io_case *what);
