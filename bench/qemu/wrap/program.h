/* The wrapped program. */
#pragma once

#include "bench/qemu/wrap/collector.h"

struct ending {
    int state;          /* the command's, as waitpid() gives it */
    bool signalled;     /* we were told to stop */
    bool followed;      /* its VMM outlived it */
    pid_t left_running; /* a vCPU thread that outlives the watch too, or 0 */
};

/* Runs the command and any VMM that it leaves behind to their end, and collects meanwhile. */
int program_watch(char *const *command, const struct preload *preload, struct collector *collector,
                  struct ending *ending, struct error *error);
/* Why a program that has ended may have made no exit that we saw. */
void program_explain_silence(const char *name, const struct preload *preload, struct error *error);
