/* Interleaving hides a slowdown that outlasts a block, so the plain exit is timed apart as well. */
#pragma once

#include "bench/engine/session.h"

/*
 * Whether the request may issue a barrier here. Ask before planning, because the effect check
 * issues the first one.
 */
bool carry_over_matters(const struct session *session);
/* A brief run of none on the exit, in a session of its own, which the caller closes and frees. */
struct session *time_plain_exit(const struct session *session, const struct abi_exit *exit);
