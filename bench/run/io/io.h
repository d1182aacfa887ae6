/* One launch of `io`: a fresh QEMU, its back ends, and time slices in place of blocks. */
#pragma once

#include "bench/run/describe.h"
#include "host-vmm/preload/preload.h"

enum backend { BACKEND_DISK, BACKEND_USER, BACKEND_TAP, BACKEND_VHOST };

struct workload {
    const char *name, *guest_name;
    enum backend backend;
};

struct io_case {
    const struct workload *workload;
    uint32_t vcpus, depth;
    bool ioeventfd;
};

/* The CPUs that a run may use: all of one core type. */
cpu_set_t io_cpus(const struct plan *plan);

/* Whether there is a CPU for each vCPU and one more. */
bool io_has_room(const struct plan *plan, const struct io_case *what);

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

const char *qemu_program(const struct request *request);
int qemu_start(struct qemu *qemu, const struct plan *plan, const struct io_case *what,
               const struct backends *backends, bool quick_firmware, struct error *error);

/* Fails if QEMU has ended or the guest has reported an error. */
int qemu_check(const struct qemu *qemu, const struct io_case *what, struct error *error);
void qemu_stop(const struct qemu *qemu);

/* slices.c. In shared memory. */
struct io_launch {
    const struct plan *plan;
    struct io_case what;
    uint64_t seed;
    double seconds;
    bool slow_firmware; /* this QEMU has no qboot.rom */
    /* Out, by plan entry: */
    struct {
        double rate, control_rate, exits_per_op;
    } figures[MAX_MITIGATIONS + 1];
    /* Summed over launches: */
    uint64_t sent, received;
    struct tally tallies[ARENA_SLOTS];
};

int io_launch_run(struct io_launch *launch, struct error *error);
