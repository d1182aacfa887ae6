/* QEMU's vCPU threads: where they run, and the library that is in them. */
#include "bench/qemu/machine/machine.h"

cpu_set_t io_cpus(const struct host *host, uint32_t vcpus)
{
    return cpus_near(host, (int)vcpus + 1);
}

bool io_has_room(const struct host *host, uint32_t vcpus)
{
    cpu_set_t cpus = io_cpus(host, vcpus);
    return vcpus < (uint32_t)CPU_COUNT(&cpus);
}

static cpu_set_t without_core(const struct host *host, cpu_set_t cpus, size_t cpu)
{
    long core = core_of(host, (int)cpu);

    for (size_t other = 0; other < CPU_SETSIZE; other++)
        if (CPU_ISSET(other, &cpus) && core_of(host, (int)other) == core)
            CPU_CLR(other, &cpus);
    return cpus;
}

struct pinning cpus_plan(const struct host *host, uint32_t vcpus)
{
    struct pinning pinning = {.rest = io_cpus(host, vcpus)};
    cpu_set_t free_cores = pinning.rest;

    while (io_has_room(host, vcpus) && pinning.count < vcpus) {
        const cpu_set_t *choice = CPU_COUNT(&free_cores) ? &free_cores : &pinning.rest;
        size_t cpu = CPU_SETSIZE - 1;
        while (!CPU_ISSET(cpu, choice))
            cpu--;
        pinning.cpus[pinning.count++] = cpu;
        CPU_CLR(cpu, &pinning.rest);
        free_cores = without_core(host, free_cores, cpu);
    }
    pinning.shares_cores = !CPU_COUNT(&free_cores);
    if (!pinning.shares_cores)
        pinning.rest = free_cores;
    return pinning;
}

int vcpus_pin(const struct preload *preload, const struct pinning *pinning)
{
    if (!preload_threads(preload))
        return UNAVAILABLE("this QEMU did not load the library; use a dynamically linked one");
    for (size_t i = 0; i < LEAST(pinning->count, preload_threads(preload)); i++) {
        cpu_set_t set = only_cpu((int)pinning->cpus[i]);

        sched_setaffinity(preload->shared->threads[i].id, sizeof(set), &set);
    }
    return STATUS_OK;
}

void qemu_preload(struct preload *preload)
{
    preload->shared->held = PRELOAD_IDLE;
    preload_export(preload);
}
