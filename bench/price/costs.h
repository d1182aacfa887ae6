/* The costs per userspace exit that results offer, and the choice among them. */
#pragma once

#include "bench/result/estimate.h"
#include "bench/result/kernel.h"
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
/* The usable cost of what the kernel runs for that action, or NULL. */
const struct cost *cost_for_action(const struct costs *chosen, enum kernel_action action);

/* usage.c. What a host's kernel runs now, and what its CPU could run instead. */
struct payer {
    bool is_known; /* some records do not say */
    struct kernel_schedule schedule;
    struct kernel_barrier barrier;
    enum flag bhi_ctrl;
};

struct payer payer_of_host(const struct host_record *host);
struct payer payer_of_group(const struct host_group *group);
/* What the kernel's barrier on exits is, or would be if it were not IBPB. */
enum kernel_action barrier_action(const struct payer *payer);
/* The exits on which the kernel runs that action now, or 0. */
uint32_t exits_paying(const struct payer *payer, enum kernel_action action);
/* Why the second cannot take the place of the first on that host; or NULL. */
const char *saving_obstacle(const struct payer *payer, enum kernel_action paid,
                            enum kernel_action replacement);
/* cores = cycles an event x events a second / TSC cycles a second. */
struct interval cores_of(struct interval cycles, double tsc_hz, struct interval rate);
/* The rate to multiply by: that of all exits if exits has ON_VM_EXIT and it is known. */
struct interval rate_of_exits(const struct exit_rate *rate, uint32_t exits);
struct usage usage_of(const struct cost *cost, const struct exit_rate *rate, uint32_t exits);
/* The cores that cost gives back if it takes the place of baseline. */
struct interval saving_of(const struct cost *baseline, const struct cost *cost,
                          struct interval rate);
/* The one sum over hosts. They share their costs, and so their errors, which add up in full. */
void usage_add(struct usage *sum, struct usage more);

/* rates.c. Leaves one watch for each boot, with each of its VMs once, and warns in into of the
 * rest. */
void watches_merge(struct results *watches, struct result *into);
/* The rates of a watch's VMs or of a wrapped VMM. Their origin is the result. */
void rates_add(struct exit_rates *rates, const struct result *result);
/* The sum of those from first on that have its origin, and how many they are. */
size_t rates_of_host(const struct exit_rates *rates, size_t first, struct exit_rate *sum);
