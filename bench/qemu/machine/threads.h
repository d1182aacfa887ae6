/* Pins QEMU's vCPU threads, and loads our library into them. */
#pragma once

#include "bench/qemu/preload/preload.h"

/* The CPUs that a run may use: all of one core type. */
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
/* The same, and moves this process to the rest. */
struct pinning cpus_divide(const struct host *host, uint32_t vcpus);
void vcpus_pin(const struct preload *preload, const struct pinning *pinning);
/* The next QEMU loads the library, which stays idle until a treatment is held. */
void qemu_preload(struct preload *preload);
int qemu_check_library(const struct preload *preload, struct error *error);
