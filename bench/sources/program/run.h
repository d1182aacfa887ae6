/* Runs a user's command once, with no shell, and leaves nothing behind if that goes wrong. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "bench/result/explanation.h"
#include "lib/base/error.h"

struct command_run {
    const char *const *words; /* ending in NULL */
    enum control control;     /* to switch on first */
    int output, errors; /* if above 0, it writes there and has no input; or else it keeps ours */
    /* If set, these get the process before it starts the command, and when it has just ended. */
    void (*on_start)(void *self, pid_t pid);
    void (*on_end)(void *self, pid_t pid);
    void *self;
    /* Out: */
    double seconds;
    struct rusage usage; /* of it and the children that it waited for */
    bool left_processes;
};

/* A command that cannot be started gives STATUS_USAGE, and one that fails STATUS_FAILED. */
int command_run(struct command_run *run, struct error *error);
double cpu_seconds_of(const struct rusage *usage);
/* Why a process of ours cannot be run both with that control and without it; or NULL. */
const char *control_obstacle(enum control control);
/* The ids of a process's children, and of its threads. The caller frees each list. */
struct series children_of(pid_t pid);
struct series threads_of(pid_t pid);

/* counts.c. What a command does in one run, and what a process does in so many seconds. */
struct host;
int count_command(const struct host *host, const char *const *words, struct program_counts *counts,
                  struct error *error);
int count_process(const struct host *host, pid_t pid, double seconds, struct program_counts *counts,
                  struct error *error);
