/* The three ways in which `ab` gets its sides. */
#pragma once

#include "bench/cli/command.h"
#include "bench/sources/sides.h"

enum { MOST_SIDES = 32 };

struct guest_options {
    struct texts kernels, appends;
    bool each_fix;
};

/* guests.c. Adds sides that boot as guests. host is this one. */
int add_guests(struct turn_takers *sides, const struct guest_options *options,
               const struct environment *env, const struct host_record *host, struct error *error);
/* Warns where an option changed nothing, or the guest runs other fixes than the host. */
void check_guests(struct result *comparison, const struct turn_takers *sides,
                  const struct guest_options *options, const struct host_record *host);

/* boots.c. Measures this boot into the folder, and compares the boots that it holds. */
int compare_boots(struct call *call, struct side_job job, struct error *error);
