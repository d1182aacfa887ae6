/* The costs per userspace exit that results offer, and the choice among them. */
#pragma once

#include "bench/result/estimate.h"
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

struct cost {
    const struct host_group *origin;
    const struct row *row; /* of a fleet */
    enum cost_source source;
    const char *unusable; /* why a row that is ok gives no cost, or NULL */
    struct interval cycles, cycles_if_shared;
    bool with_kernel_barrier; /* and with no figure without it to use instead */
};

NAMED_LIST(costs, struct cost);

/* The fleet must outlive the costs. */
void costs_add(struct costs *costs, const struct result *fleet);
/* What the new sides add to a plain exit, as the costs of a fleet. The caller frees it. */
struct result *fleet_of_comparison(const struct result *comparison);
/*
 * The cost of each mitigation that fits the rate best, in a new list. With every_exit, those of the
 * other exits of the same measurement too. Unless any_cpu, none is from another CPU than the rate.
 */
struct costs costs_choose(const struct costs *costs, const struct exit_rate *rate, bool every_exit,
                          bool any_cpu);
const char *cost_in_words(const struct cost *cost);
/* cores = cycles an exit x exits a second / TSC cycles a second. */
struct interval cores_of(struct interval cycles, double tsc_hz, struct interval rate);
/* The cores that cost gives back if it takes the place of baseline. */
struct interval saving_of(const struct cost *baseline, const struct cost *cost,
                          struct interval rate);
struct usage usage_of(const struct cost *cost, struct interval rate);
/* The one sum over hosts. They share their costs, and so their errors, which add up in full. */
void usage_add(struct usage *sum, struct usage more);
/* Leaves one watch for each boot, with each of its VMs once, and warns in into of the rest. */
void watches_merge(struct results *watches, struct result *into);
/* The rates of a watch's VMs or of a wrapped VMM. Their origin is the result. */
void rates_add(struct exit_rates *rates, const struct result *result);
/* The sum of those from first on that have its origin, and how many they are. */
size_t rates_of_host(const struct exit_rates *rates, size_t first, struct exit_rate *sum);
