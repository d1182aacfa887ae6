/* The source of blocks that is one of our own back ends, making one kind of exit. */
#pragma once

#include "bench/measure/launches.h"

struct chosen_exit {
    const struct exit_type *type;
    bool named; /* by the user, so that its absence is status 77 */
};

NAMED_LIST(chosen_exits, struct chosen_exit);

/* Each adds an exit only once. The second takes any name that --exit does. */
void exits_add(struct chosen_exits *chosen, const struct exit_type *exit, bool named);
int exits_choose(struct chosen_exits *chosen, const struct exit_types *exits, const char *name,
                 struct error *error);
void exits_keep_without_vm(struct chosen_exits *chosen);
/* Where the kernel has a barrier of its own, adds the parts of an exit that are free of it. */
void exits_add_parts(struct chosen_exits *chosen, const struct session *session);

/* Whether the exit works in a throwaway launch: STATUS_UNAVAILABLE, with the reason, if not. */
int exit_try(const struct session *session, const struct exit_type *exit, struct error *error);
/* Measures the plan on each exit, into the session's result. */
int exits_measure(struct session *session, const struct chosen_exits *chosen, struct error *error);
