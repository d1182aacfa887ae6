/* The costs per userspace exit that results offer, and the choice among them. */
#pragma once

#include "bench/result/rates.h"

/* How well a figure answers what a real VM pays with no other barrier beneath; the best is last. */
enum cost_source {
    SOURCE_NONE,
    SOURCE_BACK_TO_BACK,
    SOURCE_SYSCALL,
    SOURCE_LOWER_BOUND,
    SOURCE_ESTIMATE,
    SOURCE_OWN_VMM,
    SOURCE_REAL_VMM,
    SOURCE_BOOTS
};

#define ROUGH_WARNING                                                                              \
    "ROUGH: a cost was measured with no VM, and may be up to 2.5 times as much on a VM exit. "     \
    "Measure on a host with KVM for a better one."

/* Where costs were measured. */
struct cost_origin {
    const char *name; /* a file, or a group of them */
    const char *kind, *cpu, *core_type, *microcode, *kernel;
    double family, model, tsc_hz, results;
};

struct cost {
    struct cost_origin origin;
    struct row_key key;
    struct row_variant variant;
    enum row_status status;
    const char *reason, *note;
    enum verdict verdict;
    enum cost_source source;
    double exits; /* that it rests on */
    struct interval cycles, cycles_if_shared;
    bool with_kernel_barrier; /* of the kernel's barrier, with no clean figure to use instead */
};

struct costs {
    struct cost *items;
    size_t count;
};

/* The result is one of measure, wrap, a fleet or compare. */
int costs_add(struct costs *costs, struct result *result, struct error *error);
/*
 * The cost of each mitigation that fits the rate best, in a new list. With every_exit, those of the
 * other exits of the same measurement too. Unless any_cpu, none is from another CPU than the rate.
 */
struct costs costs_choose(const struct costs *costs, const struct exit_rate *rate, bool every_exit,
                          bool any_cpu);
/* The CPU in words. Equal for CPUs whose costs can stand for each other. */
const char *cpu_words(const char *name, double family, double model);
const char *cost_in_words(const struct cost *cost);
/* cores = cycles an exit x exits a second / TSC cycles a second. */
struct interval cores_of(struct interval cycles, double tsc_hz, struct interval rate);
/* The cores that cost gives back if it takes the place of baseline. */
struct interval saving_of(const struct cost *baseline, const struct cost *cost,
                          struct interval rate);
/* The rates of a watch's VMs or of a wrapped VMM. Their origin is the result. */
void rates_add(struct exit_rates *rates, struct result *result);
/* The sum of those from first on that have its origin, and how many they are. */
size_t rates_of_host(const struct exit_rates *rates, size_t first, struct exit_rate *sum);
