/* A short measurement beside a command's own, on the same host and with the same guest. */
#pragma once

#include "bench/engine/session.h"

struct auxiliary_run {
    const char *site;
    const char *const *exits;       /* ending in NULL; NULL itself is every one */
    const char *const *mitigations; /* the same; each may turn out to be unavailable */
    enum route_kind ibpb_route;     /* ROUTE_NONE: as the command has it */
    double seconds;
    uint64_t launches; /* 0: as many as the time allows */
};

/*
 * Sets *result, which the caller frees. If nothing could run, that is NULL and error says why.
 * Fails only if interrupted.
 */
int auxiliary_run(const struct session *session, struct auxiliary_run run, struct result **result,
                  struct error *error);
