/* A short measurement beside a command's own, on the same host and with the same guest. */
#pragma once

#include "bench/measure/exits.h"

struct auxiliary_run {
    const char *site;
    const char *const *exits;       /* ending in NULL; NULL itself is every one */
    const char *const *mitigations; /* the same; each may turn out to be unavailable */
    enum route_kind ibpb_route;     /* ROUTE_NONE: as the command has it */
    double seconds;
    uint64_t launches;       /* 0: as many as the time allows */
    bool allows_for_barrier; /* as measure_exits() does */
    bool waits_for_quiet;    /* unless the user gave --time */
};

/*
 * Sets *result, which the caller frees. If nothing could run, that is NULL and error says why.
 * Fails only if interrupted.
 */
int auxiliary_run(const struct session *session, struct auxiliary_run run, struct result **result,
                  struct error *error);

/*
 * Measures the session's plan on those exits, and concludes it. Where the kernel has a barrier of
 * its own it adds the parts of an exit that are free of that barrier.
 */
int measure_exits(struct session *session, struct chosen_exits *exits, bool keeps_parts,
                  struct error *error);
