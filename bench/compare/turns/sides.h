/*
 * Two or more sides that take turns, in shuffled rounds, until their comparison is clear.
 *
 * Every turn is measured by a fresh copy of this program, which the side's prefix starts.
 */
#pragma once

#include "bench/compare/turns/job.h"

/* How virtme-ng boots a side. Its command line has little room, so the job goes in a file. */
struct guest_side {
    const char *job_file; /* NULL unless the side is a guest */
    const char *boot_options;
    cpu_set_t cpus;
};

struct turn_taker {
    const char *name;
    struct texts prefix;
    struct texts command; /* in place of the job's */
    enum control control;
    struct guest_side guest;

    struct results turns;
    struct timings timings; /* of every run, also in turns that were not kept */
    double turn_seconds;    /* of the last turn, with the start of the side */
};

struct contest {
    LIST(struct turn_taker) sides;
    struct side_job job;
    const char *program; /* this one's path inside the sides; NULL if it is the same as here */
};

/* A job with the request's CPU and time limit. */
struct side_job job_of(const struct request *request, struct work work);
/*
 * The request's seconds and launches, if given, set the time or the rounds. *comparison is that of
 * the finished rounds, even on failure; or NULL.
 */
int sides_compare(struct session *session, struct contest *contest, struct result **comparison,
                  struct error *error);
void contest_free(struct contest *contest);
/* turn.c. Adds one turn to the side. */
int side_turn(const struct contest *contest, struct turn_taker *side, struct error *error);
