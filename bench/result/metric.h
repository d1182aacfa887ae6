/* The figures that a row can have. One line here gives a new one its place in every command. */
#pragma once

#include "lib/method/ledger.h"

enum metric_trait {
    METRIC_MEASURED = 1 << 0, /* each launch's value comes from the ledger */
    METRIC_POOLED = 1 << 1,   /* averaged across the results of a fleet */
    METRIC_WORKING = 1 << 2,  /* each launch's value is not saved */
};

/* clang-format off */
#define FROM_LEDGER (METRIC_MEASURED | METRIC_POOLED)
/* Constant, name in results, traits, and for a measured one the ledger's channel and form. */
#define METRIC_TABLE(X) \
    X(QUOTED, "quoted", METRIC_POOLED, 0, 0) \
    X(QUOTED_NS, "quoted.ns", METRIC_POOLED, 0, 0) \
    X(QUOTED_PERCENT, "quoted.percent", METRIC_POOLED, 0, 0) \
    X(CYCLES, "cycles", FROM_LEDGER, CHANNEL_TRIP, FORM_LEVEL) \
    X(COST, "cost", FROM_LEDGER, CHANNEL_TRIP, FORM_CHANGE) \
    X(DIRECT, "direct", FROM_LEDGER, CHANNEL_DIRECT, FORM_CHANGE) \
    X(INDUCED, "induced", 0, 0, 0) \
    X(CONTROL_COST, "control_cost", 0, 0, 0) \
    X(CONTROL_CYCLES, "control_cycles", 0, 0, 0) \
    X(CLOCK, "clock", METRIC_MEASURED | METRIC_WORKING, CHANNEL_CLOCK, FORM_LEVEL) \
    X(COST_CORE, "cost_core", METRIC_POOLED, 0, 0) \
    X(VMM_CYCLES, "vmm_cycles", FROM_LEDGER, CHANNEL_VMM, FORM_LEVEL) \
    X(VMM_COST, "vmm_cost", FROM_LEDGER, CHANNEL_VMM, FORM_CHANGE) \
    X(RATE, "rate", METRIC_POOLED, 0, 0) \
    X(RATE_CHANGE, "rate_change", METRIC_POOLED, 0, 0) \
    X(EXITS_PER_OP, "exits_per_op", METRIC_POOLED, 0, 0) \
    X(VERW_SAVING, "verw_saving", METRIC_POOLED, 0, 0) \
    X(BREAK_EVEN, "break_even", 0, 0, 0) \
    X(PERCENT, "percent", 0, 0, 0) \
    X(CYCLES_NS, "cycles_ns", 0, 0, 0) \
    X(COST_NS, "cost_ns", 0, 0, 0) \
    X(REMAINDER, "remainder", 0, 0, 0) \
    X(ROUTE_COST, "route_cost", METRIC_POOLED | METRIC_WORKING, 0, 0) \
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
