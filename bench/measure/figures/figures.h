/* From each row's launches to its figures and verdict. Every way of measuring ends here. */
#pragma once

#include "bench/measure/figures/quoted.h"

enum { ENOUGH_LAUNCHES = 10 };

/* trimmed_centre() for values in no order, and launch_centre() for launches. */
typedef struct centre centre_of(const double *values, size_t count);

/* Gives each row all figures but the quoted one. keep_unverified is for a guest configuration. */
void estimate_rows(struct result *result, bool keep_unverified);
/* Sets the figure of each metric that has a series, and the induced cost. */
void summarise_series(struct row *row, const struct series *set, centre_of *centre);
/* Saving is what one VERW gains; the answer is how many of them an exit's cost needs. */
struct interval break_even(struct interval cost, struct interval saving);

/* For launches in time order: integer_estimate(), whose variance is that of a repeat. */
struct centre launch_centre(const double *values, size_t count);
struct interval across_values(const struct series *a, const struct series *b, centre_of *centre);
struct interval across_launches(const struct series *launches);
/* The figures of one state's launches, in a run that has lasted so many seconds. */
struct state_figures state_figures_of(const struct row *row, enum core_state state, double seconds);
/* Whether the core's states can be told apart, and it has so far been too seldom alone. */
bool lacks_quiet(const struct result *result, double budget);

/* levels.c */
enum { SECONDS_TO_SEE_LEVELS = 12, BARRIER_LEVELS_PERCENT = 10 };

struct level_risk {
    bool is_short, has_barrier, is_round_trip;
};

bool is_barrier(const struct row *row);
/* Whether the row's launches in that state span too little of a run of so many seconds. */
bool is_too_short(const struct row *row, enum core_state state, double seconds);
/* Widens the figure of those launches to the levels that they stayed at, or may have missed. */
struct interval allow_for_levels(struct interval figure, const struct series *launches,
                                 struct level_risk risk);

/* recovery.c. Works the curve out from its launches so far, and sizes the washout from it. */
void recovery_summarise(struct row *row);
/* The same for each barrier of a finished run. */
void estimate_recovery(struct result *result);
/* Records both readings. True if the second is clearly the slower. */
bool has_lasting_effect(struct result *result, const struct row *before, const struct row *after);

/*
 * precision.c. `--precision`: when to stop. Stopping at the first moment that an interval is narrow
 * enough would favour the runs whose spread is low by chance, and those cover the truth less often.
 * So, as in Stein's procedure, each look only plans the number of launches for the next one.
 */

struct precision_rule {
    double target; /* the half-width, in cycles or in percent of the cost */
    bool is_percent;
    size_t next_look; /* in launches */
    double progress;  /* from 0 to 1 */
};

/* Call it after every launch, while the rows hold launches and as yet no figures. */
bool precision_reached(struct precision_rule *rule, const struct result *result);
/* When the rows have their figures: records the target, and warns if it was missed. */
void precision_report(struct result *result, double target, bool is_percent);

/*
 * without_barrier.c. Costs without the kernel's own barrier, from the two paths on which it never
 * runs.
 *
 * The cancelled exit goes into KVM_RUN and back, and KERNEL_PART goes into the guest and back.
 * Their sum is nearly an exit to userspace, so what a real one takes beyond that sum is the
 * barrier.
 */

/* That sum, with room for what it may miss. No figure unless both parts have one. */
struct interval exit_from_parts(const struct result *result);
/* Quotes each row on a real exit to userspace afresh, if the result has the parts for that. */
void add_costs_without_barrier(struct result *result);
void drop_rows_on(struct result *result, const char *exit);
