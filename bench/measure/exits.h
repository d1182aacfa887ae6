/* The source of blocks that is one of our own back ends, making one kind of exit. */
#pragma once

#include "bench/measure/launches.h"
#include "host-vmm/sites/testbed.h"

struct chosen_exit {
    const struct exit_type *type;
    bool named; /* by the user, so that its absence is status 77 */
};

NAMED_LIST(chosen_exits, struct chosen_exit);

/* The exits that --exit names, or the default one. It tries KVM if one of them needs it. */
int exits_choose(struct chosen_exits *exits, const struct texts *names, struct session *session);
/* Those of these exits that can run. names ends in NULL; NULL itself is what "all" stands for. */
void exits_choose_among(struct chosen_exits *chosen, const struct session *session,
                        const char *const *names);
/* Where the kernel has a barrier of its own, adds the parts of an exit that are free of it. */
void exits_add_parts(struct chosen_exits *chosen, const struct session *session);

/* Whether the exit works in a throwaway launch: STATUS_UNAVAILABLE, with the reason, if not. */
int exit_try(const struct session *session, const struct exit_type *exit);
/* Measures the plan on each exit, into the session's result. */
int exits_measure(struct session *session, const struct chosen_exits *chosen);

/*
 * after_barrier.c. Times what a barrier does to the exits that follow it, and to its own route.
 * Call it before each placement: it acts once in a launch, and only if the plan entry is a barrier.
 */
int look_after_barrier(struct testbed *testbed, struct subject *subject, uint32_t entry);

/* perf_counters.c. The events of --counters are read between blocks, never in the hot loop. */

/* Puts those of the request's counters that work here into the session, and warns of the rest. */
int counters_choose(struct session *session);

/* One launch's counters. */
struct perf_counters {
    size_t count;
    int fds[MAX_COUNTERS];
    uint64_t before[MAX_COUNTERS];
    uint64_t overhead[MAX_COUNTERS]; /* what the edges of a block add by themselves */
};

int perf_counters_open(struct perf_counters *counters, const struct session *session,
                       struct testbed *testbed);
void perf_counters_start(struct perf_counters *counters);
/* Gives the block a level for each counter: its events an exit since perf_counters_start(). */
void perf_counters_stop(const struct perf_counters *counters, struct block *block);
/* A pinned event that got no counter opens, and then reads as empty. This closes such a one. */
int counter_check(int fd);
