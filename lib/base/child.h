/* Runs work in a child process under a watchdog, and leaves no process behind whatever happens. */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

enum child_fate { CHILD_RETURNED, CHILD_HUNG, CHILD_KILLED, CHILD_VANISHED };

struct child {
    const char *what; /* for messages: "the guest" */
    int (*job)(void *argument);
    void *argument;
    double timeout; /* seconds allowed between two calls of child_alive() */
    /* Out: */
    enum child_fate fate;
    int signal;
};

/* Returns the job's status, or STATUS_FAILED if it never returned. Results go in shared memory. */
int child_run(struct child *child);
void child_alive(void);

/* Zeroed memory that parent and children both see. */
void *shared_allocate(size_t size);
void shared_free(void *memory, size_t size);

/* In a child: die when the parent does. A change of credentials can undo this. */
void die_with_parent(void);

/* Reaps those that have ended. A subreaper also has those that its own children have left. */
bool has_living_children(void);

/* Starts a program without a shell, its output and errors in output_fd. Returns its id or -1. */
pid_t program_start(const char *const *argv, int output_fd);

enum { PROGRAM_SECONDS = 10, PROGRAM_OUTPUT_MIB = 64, PROGRAM_MEMORY_MIB = 1024 };

/*
 * Runs a program to its end, or stops it at those limits with STATUS_FAILED. STATUS_FINDING means
 * that its own status was not 0. Its output, cut to size, is left in output.
 */
int program_run(const char *const *argv, char *output, size_t size);

/* SIGINT, SIGTERM and SIGHUP only set a flag from here on, so that callers can clean up. */
void interrupts_catch(void);
int interrupt_pending(void);
/* For a command that has a use for the first Ctrl-C. */
void interrupt_forget(void);
/* Ends by that signal, so that a calling shell sees it and stops its loop. */
int die_of(int number);
/* A shell can leave us a child of its own, such as tee. If so, we go on in a new process. */
void leave_inherited_children(void);

double seconds_now(void);
