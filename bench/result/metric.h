/* The figures that a row can have. One line here gives a new one its place in every command. */
#pragma once

#include "lib/method/ledger.h"

enum metric_trait {
    METRIC_MEASURED = 1 << 0,   /* each launch's value comes from the ledger */
    METRIC_OF_CONTROL = 1 << 1, /* of the row's control against none */
    METRIC_POOLED = 1 << 2,     /* averaged across the results of a fleet */
    METRIC_DIFFERENCE = 1 << 3, /* against a control, so it says nothing of none itself */
    METRIC_RATE = 1 << 4,       /* higher is better, and it is no number of cycles */
    METRIC_WORKING = 1 << 5,    /* others are worked out from it, and it is not saved */
};

/* clang-format off */
#define FROM_LEDGER (METRIC_MEASURED | METRIC_POOLED)
/* Constant, name in results, traits, and for a measured one the ledger's channel and form. */
#define METRIC_TABLE(X) \
    X(CYCLES, "cycles", FROM_LEDGER, CHANNEL_TRIP, FORM_LEVEL) \
    X(COST, "cost", FROM_LEDGER | METRIC_DIFFERENCE, CHANNEL_TRIP, FORM_CHANGE) \
    X(DIRECT, "direct", FROM_LEDGER | METRIC_DIFFERENCE, CHANNEL_DIRECT, FORM_CHANGE) \
    X(INDUCED, "induced", METRIC_DIFFERENCE, 0, 0) \
    X(CONTROL_COST, "control_cost", METRIC_MEASURED | METRIC_OF_CONTROL, CHANNEL_TRIP, FORM_CHANGE) \
    X(CONTROL_CYCLES, "control_cycles", 0, 0, 0) \
    X(CLOCK, "clock", METRIC_MEASURED | METRIC_WORKING, CHANNEL_CLOCK, FORM_LEVEL) \
    X(COST_CORE, "cost_core", METRIC_POOLED | METRIC_DIFFERENCE, 0, 0) \
    X(VMM_CYCLES, "vmm_cycles", FROM_LEDGER, CHANNEL_VMM, FORM_LEVEL) \
    X(VMM_COST, "vmm_cost", FROM_LEDGER | METRIC_DIFFERENCE, CHANNEL_VMM, FORM_CHANGE) \
    X(RATE, "rate", METRIC_POOLED | METRIC_RATE, 0, 0) \
    X(RATE_CHANGE, "rate_change", METRIC_POOLED | METRIC_DIFFERENCE | METRIC_RATE, 0, 0) \
    X(EXITS_PER_OP, "exits_per_op", METRIC_POOLED, 0, 0) \
    X(VERW_SAVING, "verw_saving", METRIC_POOLED, 0, 0) \
    X(BREAK_EVEN, "break_even", 0, 0, 0) \
    X(PERCENT, "percent", METRIC_DIFFERENCE, 0, 0) \
    X(CYCLES_NS, "cycles_ns", 0, 0, 0) \
    X(COST_NS, "cost_ns", METRIC_DIFFERENCE, 0, 0) \
    X(REMAINDER, "remainder", 0, 0, 0) \
    X(ROUTE_COST, "route_cost", METRIC_POOLED, 0, 0) \
    X(NO_BARRIER_AT_LEAST, "without_kernel_barrier.at_least", METRIC_POOLED, 0, 0) \
    X(NO_BARRIER_ESTIMATE, "without_kernel_barrier.estimate", METRIC_POOLED, 0, 0) \
    X(SHARE, "share", 0, 0, 0) \
    X(PEAK_SHARE, "peak_share", 0, 0, 0)

#define METRIC_CONSTANT(constant, ...) constant,
/* clang-format on */

enum metric { METRIC_TABLE(METRIC_CONSTANT) METRICS };

struct metric_info {
    const char *name;
    uint32_t traits;
    enum channel channel;
    enum form form;
};

extern const struct metric_info metrics[METRICS];
