/* What costs per exit come to at given rates of exits. */
#pragma once

#include "bench/analysis/estimate/costs.h"
#include "bench/result/estimate.h"

struct estimate_request {
    struct results sources; /* of the costs */
    struct results watches;
    struct exit_rates rates; /* other than those of the watches */
    const char *baseline;
    bool any_cpu;
};

/* The caller frees *made, even on failure. */
int estimate(struct estimate_request *request, struct result **made, struct error *error);
/* summary.c. Prices the watched hosts with the fleet's own costs, and adds that to the fleet. */
void summarise_fleet(struct result *fleet, struct results *watches);
