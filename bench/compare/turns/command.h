/* Runs a user's command once, with no shell, and leaves nothing behind if that goes wrong. */
#pragma once

#include <sched.h>
#include <sys/resource.h>

#include "bench/stats/stats.h"

/* The controls that a process can set for itself. */
enum control { CONTROL_NONE, CONTROL_STORE_BYPASS, CONTROL_INDIRECT_BRANCH, CONTROLS };

enum { NO_INPUT = -1 }; /* the command reads /dev/null */

/* The end of what a process wrote. Set room, and release kept.data. */
struct tail {
    size_t room;
    struct bytes kept;
};

struct command_run {
    struct texts words;
    enum control control;  /* to switch on first */
    const cpu_set_t *cpus; /* NULL keeps ours */
    int input;             /* a file, which is rewound afterwards; 0 keeps our own input */
    /* If these are set, it writes into pipes, and what it leaves running is ended. */
    struct tail *output, *errors;
    double time_limit;    /* in seconds; 0 is none */
    bool ignores_failure; /* a status other than 0, but not a fatal signal */
    /* If set, these get the process before it starts the command, and when it has just ended. */
    void (*on_start)(void *self, pid_t pid);
    void (*on_end)(void *self, pid_t pid);
    void *self;
    /* Out: */
    double seconds;
    struct rusage usage; /* of it and of its descendants that have ended */
    int exit_status;
    bool left_processes, timed_out;
};

/* A command that cannot be started gives STATUS_USAGE, and one that fails STATUS_FAILED. */
int command_run(struct command_run *run);
double seconds_of(struct timeval time);
double cpu_seconds_of(const struct rusage *usage);
/* The last lines of its errors, or else of its output, to follow a sentence; or "". */
const char *last_words(const struct command_run *run);
/* Why a process of ours cannot be run both with that control and without it; or NULL. */
const char *control_obstacle(enum control control);
