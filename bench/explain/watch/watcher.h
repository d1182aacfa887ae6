/* Follows the running VMs for a while. */
#pragma once

#include "bench/cli/command.h"

struct watch_options {
    struct texts pids, sockets, domains;
    const char *source;
    bool names;
    double seconds;
    /* For another command: it shows nothing, counts system calls, and goes on without a source. */
    bool is_background;
};

/* The session has read its host. Leaves a result of kind watch there. */
int watch_run(struct call *call, const struct watch_options *own, struct error *error);
