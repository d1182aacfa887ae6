/* The source of blocks that is our own VM, with its guest making one kind of exit. */
#pragma once

#include "bench/engine/launches.h"

struct source exit_source(const struct session *session, const struct abi_exit *exit);
/* Whether the exit works in a throwaway VM: STATUS_UNAVAILABLE, with the reason, if not. */
int exit_try(const struct session *session, const struct abi_exit *exit, struct error *error);
/* Measures the plan on each exit, into the session's result. named says which the user named. */
int exits_measure(struct session *session, const struct abi_exit *const *exits, const bool *named,
                  size_t count, struct error *error);
