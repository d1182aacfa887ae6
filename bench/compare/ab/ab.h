/* The ways in which `ab` gets its sides. */
#pragma once

#include "bench/cli/command.h"
#include "bench/compare/turns/sides.h"

enum { MOST_SIDES = 32 };

struct guest_options {
    struct texts kernels, appends;
    bool each_fix;
};

/* guests.c. Boots the sides as guests, and says of each how it differs. As sides_compare(). */
int compare_guests(struct session *session, const struct guest_options *options,
                   struct contest *contest, struct result **comparison);

/* boots.c. Measures this boot into the folder, and compares the boots that it holds. */
int compare_boots(struct call *call, struct side_job job);
