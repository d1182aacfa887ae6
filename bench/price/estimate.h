/* What costs per exit come to at given rates of exits. */
#pragma once

#include "bench/price/costs.h"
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
/* summary.c. What the kernel's barrier takes of the watched hosts, which have been merged. */
void summarise_hosts(struct fleet_summary *summary, const struct costs *costs,
                     const struct results *watches);
/* A watched host's name for people: its label, or that of its file. */
const char *host_name(const struct result *watch);
/* As in "1.2 cores" or "3.4% of one core". */
const char *cores_in_words(double cores);
/* Prices the watched hosts with the fleet's own costs, and adds that to the fleet. */
void summarise_fleet(struct result *fleet, struct results *watches);
