/* The wrapped program, and the events that the library records in it. */
#pragma once

#include "bench/measure/subject.h"
#include "bench/qemu/preload/preload.h"

/* collector.c. Turns the events into blocks and rounds, apart for each exit reason. */
struct collector {
    const struct session *session;
    const struct pair *pairs;
    /* Gives the reason's subject, which it makes when first asked. */
    struct subject *(*subject_of)(void *self, size_t reason);
    void *self;

    struct thread_data *threads[PRELOAD_THREADS];
    uint64_t other_core_type; /* samples left out */
};

void collector_drain(struct collector *collector, const struct preload *preload);
/* Forgets the threads, whose slots the next launch uses again. */
void collector_clear(struct collector *collector);

/* program.c */
struct ending {
    int state;          /* the command's, as waitpid() gives it */
    bool signalled;     /* we were told to stop */
    bool followed;      /* its VMM outlived it */
    pid_t left_running; /* a vCPU thread that outlives the watch too, or 0 */
};

/* Runs the command and any VMM that it leaves behind to their end, and collects meanwhile. */
int program_watch(char *const *command, const struct preload *preload, struct collector *collector,
                  struct ending *ending);
/* Why a program that has ended may have made no exit that we saw. */
const char *program_why_silent(const char *name, const struct preload *preload);
