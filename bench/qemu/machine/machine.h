/* The QEMU that runs one case of `io`, its threads, and the host's ends of its devices. */
#pragma once

#include "bench/qemu/preload/preload.h"

enum device_kind { DEVICE_DISK, DEVICE_USER, DEVICE_TAP, DEVICE_VHOST };

struct workload {
    const char *name, *guest_name;
    enum device_kind device;
};

struct qemu_build {
    const char *program;
    const char *machine;  /* pc where it has that, and otherwise q35 */
    const char *firmware; /* the fastest to start, or NULL: its default takes seconds on PVM */
    bool lacks_user_net;
};

/* A workload on one kind of device, and the QEMU that runs it. */
struct io_case {
    const struct workload *workload;
    const struct linux_guest *linux_guest;
    uint32_t vcpus, depth, streams;
    bool ioeventfd;
    struct qemu_build qemu;
};

static inline bool is_disk(const struct io_case *what)
{
    return what->workload->device == DEVICE_DISK;
}

/* The host's ends of the devices. All are nameless, so they vanish with the launch's process. */
struct devices {
    int file[IO_MAX_VCPUS]; /* a disk file or a tap */
    int vhost[IO_MAX_VCPUS];
    int receiver;
    uint16_t port;
    uint64_t received, received_from[IO_MAX_VCPUS];
};

/* disk.c */
int disks_open(struct devices *devices, const struct io_case *what);
int disks_check(const struct devices *devices, const struct io_case *what);

/* network.c. These two are for our own guest, which has a network for each vCPU. */
int network_open(struct devices *devices, const struct io_case *what);
int network_receive(struct devices *devices, double until);
/* One tap behind a bridge; or, for user-mode networking, the namespace alone. */
int bridge_open(struct devices *devices, enum device_kind device);

/* qemu.c */
struct qemu {
    pid_t pid;
    int output;
    const volatile struct abi_io_status *status; /* in the guest's RAM */
};

/* For a launch's own process, with which all of it ends. */
struct vm {
    const struct io_case *what;
    struct devices devices;
    struct preload preload;
    struct qemu qemu;
    int channel; /* to the first process of a Linux guest */
};

struct qemu_build qemu_inspect(const char *program);
/* The words that every command line of ours starts with, and an option with its value. */
struct texts qemu_command(const struct io_case *what);
void qemu_option(struct texts *words, const char *name, const char *format, ...) PRINTF(3, 4);
/* The host's half of device n, with the id bn. */
void qemu_add_device(struct texts *words, const struct io_case *what, const struct devices *devices,
                     uint32_t n);
/* A nameless file that QEMU will have open too. */
int inherited_file(const void *data, size_t size, int *fd);
int qemu_spawn(struct qemu *qemu, struct texts *words);
/* Fails, with its last words, if QEMU has ended. */
int qemu_check_alive(const struct qemu *qemu);
/* With our own guest. */
int qemu_start(struct qemu *qemu, const struct image *image, const struct io_case *what,
               const struct devices *devices);

/* Fails if QEMU has ended or the guest has reported an error. */
int qemu_check(const struct qemu *qemu, const struct io_case *what);
void qemu_stop(const struct qemu *qemu);

/* threads.c. The CPUs that a run may use: all of one core type. */
cpu_set_t io_cpus(const struct host *host, uint32_t vcpus);
/* Whether there is a CPU for each vCPU and one more. */
bool io_has_room(const struct host *host, uint32_t vcpus);

struct pinning {
    size_t count, cpus[IO_MAX_VCPUS];
    cpu_set_t rest;    /* for QEMU's other threads, and ours */
    bool shares_cores; /* some thread must run on a vCPU's core */
};

/* Where there is room, sets a core aside for each vCPU, or failing that a CPU. */
struct pinning cpus_plan(const struct host *host, uint32_t vcpus);
/* Fails if QEMU has not loaded the library, which names the vCPU threads. */
int vcpus_pin(const struct preload *preload, const struct pinning *pinning);
/* The next QEMU loads the library, which stays idle until a treatment is held. */
void qemu_preload(struct preload *preload);
