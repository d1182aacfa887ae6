/*
 * What costs come to at the rates of their events, for estimate, explain and report alike.
 *
 * Put the costs of pooled results into one table, choose those that fit a host, and multiply each
 * with usage_of(). The results have no sentences: bench/explain/views/price_words.c adds those.
 */
#pragma once

#include "bench/explain/fleet/pooled.h"
#include "bench/explain/rates/read.h"
#include "bench/measure/figures/quoted.h"

/* How well a figure answers what a real VM pays with no other barrier beneath; the best is last. */
enum cost_source {
    SOURCE_NONE,
    SOURCE_OTHER_WORK,
    SOURCE_SYSCALL,
    SOURCE_LOWER_BOUND,
    SOURCE_ESTIMATE,
    SOURCE_OWN_VMM,
    SOURCE_REAL_VMM,
    SOURCE_BOOTS
};

struct cost {
    const struct host_group *origin;
    const struct row *row; /* of a fleet */
    enum cost_source source;
    const char *unusable; /* why a row that is ok gives no cost for a userspace exit, or NULL */
    struct interval seconds, seconds_if_shared;
};

NAMED_LIST(costs, const struct cost *);

/* Start it zeroed. */
struct price_table {
    LIST(struct cost *) all;
    /* The best of each kind of cost, under ever closer descriptions of a host. */
    struct groups by_host;
    struct index places;
};

/* costs.c */
void prices_add(struct price_table *table, const struct result *fleet);
/* What the new sides add to a plain exit, as the costs of a fleet. */
struct result *fleet_of_comparison(const struct result *comparison);

struct wanted_costs {
    const struct exit_rate *rate; /* its host and its commonest reason decide between costs */
    const char *exit, *core_type; /* if set, only those */
    bool any_cpu;
};
/* The cost of each mitigation that fits best, in a new list. */
struct costs costs_choose(const struct price_table *table, struct wanted_costs wanted);
/* Those and the costs on the other exits of the same measurement, in a new list. */
struct costs costs_on_every_exit(const struct price_table *table, const struct costs *best);
const char *cost_in_words(const struct cost *cost);
/* The cost of what the kernel runs for that action, if its effect was shown; or NULL. */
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
/* The rate to multiply by: that of all exits if exits has ON_VM_EXIT and it is known. */
struct interval rate_of_exits(const struct exit_rate *rate, uint32_t exits);
/* cores = seconds an event x events a second. */
struct usage usage_of(const struct cost *cost, const struct exit_rate *rate, uint32_t exits);
/* The cores that cost gives back if it takes the place of baseline. */
struct interval saving_of(const struct cost *baseline, const struct cost *cost,
                          struct interval rate);
/* The one sum of usages. They share their costs, and so their errors, which add up in full. */
void usage_add(struct usage *sum, struct usage more);

/* rates.c. Leaves one watch for each boot, with each VM once. into gets the warnings. */
void watches_merge(struct results *watches, struct result *into);
/* Equal for results of one boot; NULL if that is unknown. */
const char *boot_of(const struct result *result);
/* What stays the same in one boot, whichever command made the result. */
const char *setup_of(const struct result *result);
/* The rates of a watch's VMs or of a wrapped VMM. Their origin is the result. */
void rates_add(struct exit_rates *rates, const struct result *result);
/* The sum of those from first on that have its origin, and how many they are. */
size_t rates_of_host(const struct exit_rates *rates, size_t first, struct exit_rate *sum);
/* The sum over a watch's VMs. False if it could not have seen them. */
bool rate_of_watch(const struct result *watch, struct exit_rate *sum);

/* inputs.c. Add the results, and finish; then the second group of fields is set. */
struct inputs {
    struct results sources; /* of the costs */
    struct results watches; /* once finished, one for each host */
    struct fleet fleet;
    struct groups warnings; /* the files, by each of their warnings */
    size_t results;
    bool is_functional;

    struct result *pooled; /* the measurements, as a fleet */
    struct price_table table;
};

struct inputs inputs_open(void);
/* These take the results over. */
int inputs_add(struct inputs *inputs, struct result *result);
int inputs_add_all(struct inputs *inputs, struct results *results);
/* For a result that is used in some other way. */
void inputs_keep_warnings(struct inputs *inputs, struct result *result);
void inputs_finish(struct inputs *inputs);
/* Puts every input's warnings before the result's own. */
void inputs_warn(const struct inputs *inputs, struct result *result);

/* estimate.c */
struct estimate_request {
    struct exit_rates rates; /* other than those of the watches */
    const char *baseline;
    bool any_cpu;
};
/* Refuses a result that has no cost that a rate could multiply. */
int check_cost_source(const struct result *source);
int estimate(const struct inputs *inputs, struct estimate_request *request, struct result **made);

/* hosts.c. Each host's protection against VMSCAPE, and what the kernel's barrier takes of it. */
void summarise_hosts(struct fleet_summary *summary, const struct inputs *inputs);
/* Adds an empty watch for each measured host with none, and gives each what was probed there. */
void add_unwatched(struct results *watches, const struct results *measurements);
/* The name of a file without the ending that says what it holds. */
const char *host_of_file(const char *file);
/* Sets *reason unless the state says it all. */
enum protection protection_of(const struct result *watch, const char **reason);

/*
 * steps.c. What each step of the watched hosts' kernels costs: at the rates of the watch, or at
 * those of the program if there is one.
 */
struct result *explain(const struct inputs *inputs, const struct program_counts *program);
/* Adds the row of a control that a process can set. share may be no figure. */
void explain_control(struct result *result, enum control control, struct interval share,
                     const char *reason);

/* ceiling.c. program may be all the work of a host. */
void take_out_counting(struct program_counts *program, const struct accounting *accounting);
void explain_ceiling(struct result *result, const struct program_counts *program,
                     const struct accounting *accounting);
