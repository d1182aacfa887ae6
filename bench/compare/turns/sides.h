/*
 * Two or more sides that take turns, in shuffled rounds, until their comparison is clear.
 *
 * Every turn is measured by a fresh copy of this program, which the side's prefix starts. Its job
 * travels in hexadecimal, since ssh and virtme-ng pass their arguments through a shell. The copy
 * prints TURN_STARTED at once. At its end it prints TURN_ANSWER, a line with its status and its
 * number of runs, a line for each run, its result or its message, and TURN_END.
 */
#pragma once

#include "bench/compare/turns/work.h"
#include "bench/measure/session.h"

#define TURN_STARTED "exitbench-turn-started"
#define TURN_ANSWER "exitbench-turn-answer"
#define TURN_END "exitbench-turn-end"

/* What a side measures in one turn. */
struct side_job {
    struct work work; /* if its command has no words, the exits are timed */
    struct texts exits;
    uint64_t runs;     /* of the command, at least */
    double seconds;    /* to go on for, at least */
    double time_limit; /* on one run */
    int cpu;           /* to bind it to, or negative */
    enum control control;
    bool by_cpu_time; /* and not by the clock */
    /* For a guest: */
    struct texts environment;
    const char *folder, *boot_options;
};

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
int sides_compare(struct session *session, struct contest *contest, struct result **comparison);
/* turn.c. Adds one turn to the side. */
int side_turn(const struct contest *contest, struct turn_taker *side);
/* job.c */
const char *job_encode(const struct side_job *job);
int job_decode(const char *text, struct side_job *job);
/* serve.c. Does a job in this process, and adds each run to timings. */
int job_measure(struct session *session, const struct side_job *job, struct timings *timings,
                struct result **result);
/* What the copy does with the values of --turn. "-" means the first line of standard input. */
int job_serve(struct session *session, struct request *request, const struct texts *parts);
