/*
 * The launch runner: how many launches there are, how long each may take, and what becomes of one
 * that fails.
 *
 * A source makes blocks for its subjects. Sources take turns, so that a slow spell on the machine
 * does not fall on one of them alone. A source's launch() runs rounds until launch_goes_on() says
 * no, and returns:
 *   STATUS_OK           the counts are checked, and the figures join the rows;
 *   STATUS_FAILED       the launch is lost and the others stand (so too if it dies or hangs);
 *   STATUS_UNAVAILABLE  its subjects cannot run here;
 *   anything else       the run ends.
 */
#pragma once

#include "bench/measure/subject.h"

/* In shared memory. */
struct launch {
    const struct session *session;
    struct source *source;
    uint64_t number, seed;
    double seconds; /* after which it ends with the pass that is under way */
    int cpu;
    bool is_trial;
    struct pair pairs[MAX_MITIGATIONS + 1]; /* by plan entry */
    uint64_t blocks, busy_blocks;           /* counted by a source that reads the core's state */
    /* Kept by the functions below: */
    double started, finished;
    uint32_t running; /* the treatment whose block is under way, or NO_TREATMENT */
};

struct source {
    const char *label; /* for the progress bar */
    int (*launch)(struct source *source, struct launch *launch);
    void *self;
    LIST(struct subject *) subjects;
    bool named;
    const char *what; /* runs in a child process, and in messages; NULL to run in this one */
    double timeout;   /* for the child, in seconds */
    double weight;    /* its part of the time */
    uint64_t launches;
    double launch_seconds; /* if set, launches of this length go on until the time is spent */
    bool over;             /* launch() sets it if there must be no further one */

    /* Kept by the runner: */
    uint64_t done, lost, lost_in_a_row;
    const char *last_failure;
};

struct budget {
    double seconds;
    double quiet_wait;    /* further seconds, if the core has been too seldom alone */
    bool covers_start_up; /* or else only the rounds count against it */
    bool in_order;        /* sources take no turns, so an interrupt leaves whole rows */
};

enum { MOST_SECONDS = 15 }; /* of a default budget */

/* Chooses the time and the launches, where the user has not. working counts the usable sources. */
struct budget divide_time(const struct session *session, struct source *sources, size_t count,
                          size_t working);

/* Sets the result's method too. Returns STATUS_OK even if rows have failed. */
int launches_run(struct session *session, struct source *sources, size_t count,
                 struct budget budget);
/* One launch of the baseline that is not kept, to learn whether the source works at all. */
int launch_try(const struct session *session, struct source *source);

/* For launch(): call the first when set-up is over, and the second after each block. */
struct schedule launch_begin(struct launch *launch, uint32_t rounds, bool has_direct);
bool launch_goes_on(struct launch *launch, struct block_plan block_plan);

/* sibling.c. Checks the probe of the core's state against the kernel's count of idle time. */

/* Start it zeroed, and call the first two around each launch. */
struct sibling_check {
    const struct host *host;
    int cpu; /* the sibling in this launch; negative if there is nothing to check */
    double idle_before, all_before;
    double idle, ticks, blocks, busy_blocks;
};

void sibling_begin(struct sibling_check *check, const struct host *host, int cpu);
void sibling_end(struct sibling_check *check, uint64_t blocks, uint64_t busy_blocks);
bool sibling_disagrees(const struct sibling_check *check);
/* Makes every row one of all its rounds, and says why. */
void forget_states(struct result *result, const struct sibling_check *check);
