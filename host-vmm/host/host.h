/* The machine that we run on. Everything here only reads. */
#pragma once

#include <sched.h>

#include "lib/base/base.h"
#include "lib/method/core.h"

struct host {
    const char *root; /* "" or $EXITBENCH_ROOT, which stands in for /proc, /sys and /dev/cpu */
    int number;       /* of the CPU that measures */
    struct cpu cpu;
    cpu_set_t allowed; /* for this process */
    cpu_set_t peers;   /* online CPUs of the same core type */
    cpu_set_t nearby;  /* those of them on its NUMA node */
    int node;          /* or -1 */
    int online_cpus;
    bool hybrid;
    const char *entry_features[3]; /* PTI, FRED and ERAPS; NULL for one that the kernel lacks */
    int other_type;                /* an allowed CPU of a hybrid's other core type, or -1 */
    const char *model, *vendor, *microcode, *kernel; /* each may be NULL */
    const char *boot_options;       /* only those that bear on speculation or timing */
    const char *other_boot_options; /* which may name the machine */
    const char *smt, *governor, *turbo, *clocksource; /* each may be NULL */
    const char *module;                               /* "vmx", "svm", "pvm" or "none" */
    const char *backend; /* module, "emulated", or "none" if KVM cannot be used */
    bool emulated, nested, shadow_stack;
    double tsc_hz;
    uint32_t tsc_step;
    enum core_probe core_probe;
    double timeout; /* seconds without progress that mean a hang */
    struct properties vulnerabilities, kvm_parameters;
};

/* Describes the host as seen from CPU number, or from a CPU of our choice if that is negative. */
int host_read(struct host *host, int number);

/* A vulnerability file's text, or "" if the kernel has none of that name. */
const char *host_vulnerability(const struct host *host, const char *name);

/* No hypervisor, emulator or software KVM lies between us and the CPU. */
bool host_is_silicon(const struct host *host);

/* Whether KVM counts each exit. A software KVM handles many inside one of its own. */
bool host_counts_exits(const struct host *host);

/* sysfs.c. Whether the running kernel has a function of that name. */
bool host_has_symbol(const struct host *host, const char *name);
/* The file from which the running kernel was booted. It need not exist. */
const char *host_kernel_image(const struct host *host);
FILE *open_under_root(const struct host *host, const char *path);
/* The first line of a file under the root, or NULL. */
const char *host_line(const struct host *host, const char *path);
/* The value of "key: value" in a file such as /proc/cpuinfo, within the measuring CPU's part. */
const char *host_field(const struct host *host, const char *path, const char *key);

/* cpus.c */
/* CPUID as that CPU answers it. False if this process may not run there. */
bool host_describe_cpu(const struct host *host, int number, struct cpu *cpu);
int cpus_choose(struct host *host, int number);
/* The allowed CPUs of its type, and only those of its node if it has so many. */
cpu_set_t cpus_near(const struct host *host, int wanted);
/* The core's other thread, or the CPU itself if it has none; -1 if the kernel does not say. */
int sibling_of(const struct host *host, int number);
/* The clock ticks for which a CPU has been idle, and all that it has had. False if unknown. */
bool cpu_ticks(const struct host *host, int number, double *idle, double *all);
/* The next lower nearby CPU of the same type that this process may use, among the last few. */
int cpu_alternative(const struct host *host, int number);
/* Another allowed CPU of the same type, on another core of its node if there is one; or -1. */
int cpu_for_peer(const struct host *host, int number);
/* The first of a core's threads stands for the core. */
long core_of(const struct host *host, int number);
cpu_set_t only_cpu(int number);
int cpu_pin(int number);
void cpus_use(const cpu_set_t *set);

/* msr.c. Opening for writing also finds what would refuse a write, without trying one. */
int msr_open(const struct host *host, int number, bool writing, int *fd);
int msr_read(const struct host *host, int number, uint32_t index, uint64_t *value);

/* The kernel's SPEC_CTRL, from the msr device or else from sysfs. 0 if neither says. */
enum spec_ctrl_source { SPEC_CTRL_UNKNOWN, SPEC_CTRL_INFERRED, SPEC_CTRL_READ };
enum spec_ctrl_source host_spec_ctrl(const struct host *host, uint64_t *value);
#define SPEC_CTRL_IS_UNKNOWN                                                                       \
    "sysfs does not show the host's SPEC_CTRL while unprivileged eBPF is allowed; run as root "    \
    "with the msr module to read it"
/* The QEMU of that name if it exists, or with NULL the first of the usual ones. Else NULL. */
const char *qemu_find(const char *name);
