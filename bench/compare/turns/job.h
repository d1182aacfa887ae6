/*
 * What a side measures in one turn, and how that reaches the copy of this program that does it.
 *
 * The job travels in hexadecimal, since ssh and virtme-ng pass their arguments through a shell.
 * The copy prints TURN_STARTED at once. At its end it prints TURN_ANSWER, a line with its status
 * and its number of runs, a line for each run, its result or its message, and TURN_END.
 */
#pragma once

#include "bench/compare/turns/work.h"
#include "bench/measure/session.h"

#define TURN_STARTED "exitbench-turn-started"
#define TURN_ANSWER "exitbench-turn-answer"
#define TURN_END "exitbench-turn-end"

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

/* The caller frees the text. */
char *job_encode(const struct side_job *job);
int job_decode(const char *text, struct side_job *job, struct error *error);

/* serve.c. Does a job in this process, and adds each run to timings. */
int job_measure(struct session *session, const struct side_job *job, struct timings *timings,
                struct result **result, struct error *error);
/* What the copy does with the values of --turn. "-" means the first line of standard input. */
int job_serve(struct session *session, struct request *request, const struct texts *parts,
              struct error *error);
