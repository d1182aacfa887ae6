/* QEMU's vCPU threads: where they run, and the library that is in them. */
#include "host-vmm/qemu/threads.h"

cpu_set_t io_cpus(const struct host *host)
{
    cpu_set_t cpus;
    CPU_AND(&cpus, &host->allowed, &host->peers);
    return cpus;
}

bool io_has_room(const struct host *host, uint32_t vcpus)
{
    cpu_set_t cpus = io_cpus(host);
    return vcpus < (uint32_t)CPU_COUNT(&cpus);
}

struct pinning cpus_divide(const struct host *host, uint32_t vcpus)
{
    struct pinning pinning = {0};
    cpu_set_t rest = io_cpus(host);
    uint32_t wanted = io_has_room(host, vcpus) ? vcpus : 0;
    for (size_t cpu = CPU_SETSIZE - 1; pinning.count < wanted; cpu--) {
        if (CPU_ISSET(cpu, &rest)) {
            CPU_CLR(cpu, &rest);
            pinning.cpus[pinning.count++] = cpu;
        }
    }
    cpus_use(&rest);
    return pinning;
}

void vcpus_pin(const struct preload *preload, const struct pinning *pinning)
{
    for (size_t i = 0; i < LEAST(pinning->count, preload_threads(preload)); i++) {
        cpu_set_t set;
        CPU_ZERO(&set);
        CPU_SET(pinning->cpus[i], &set);
        sched_setaffinity(preload->shared->threads[i].id, sizeof(set), &set);
    }
}

void qemu_preload(struct preload *preload)
{
    preload->shared->held = PRELOAD_IDLE;
    preload_export(preload);
}

int qemu_check_library(const struct preload *preload, struct error *error)
{
    if (preload_threads(preload))
        return STATUS_OK;
    return FAIL(error, STATUS_UNAVAILABLE,
                "this QEMU did not load the library; use a dynamically linked one");
}
