/* The steps of a run, which `check`, `io`, `wrap` and the auxiliary runs take too. */
#pragma once

#include "bench/cli/command.h"
#include "bench/measure/exits.h"

struct measure_options {
    struct texts exits;
    bool verify;
    const char *const *defaults; /* as plan_name() takes them */
};

/* For the option tables of a command whose struct options has these as measure. */
/* clang-format off */
#define MEASURE_OPTIONS \
    {"exit", "LIST", "names or all (default outl; syscall needs no KVM)", parse_list, AT(measure.exits)}, \
    {"verify", NULL, "also show each one's effect and margin", parse_flag, AT(measure.verify)}
/* clang-format on */
#define MEASURE_SHARED_OPTIONS TIMING_OPTIONS " probe site time precision counters guest-spec-ctrl"

/* All four steps, in a fresh session. Without KVM it may measure no VM exit. */
int run_main(struct session *session, const struct measure_options *options);
/* The last two. launched is the status of the launches, and it returns that of the run. */
int run_conclude(struct session *session, int launched);

/* A short measurement beside a command's own, on the same host and with the same guest. */
struct auxiliary_run {
    const char *site;
    const char *const *exits;       /* ending in NULL; NULL itself is every one */
    const char *const *mitigations; /* the same; each may turn out to be unavailable */
    enum route_kind ibpb_route;     /* ROUTE_NONE: as the command has it */
    double seconds;
    uint64_t launches;       /* 0: as many as the time allows */
    bool allows_for_barrier; /* as the main run does */
    bool waits_for_quiet;    /* unless the user gave --time */
};

/*
 * Sets *result. If nothing could run, that is NULL and error_text() says why.
 * Fails only if interrupted.
 */
int auxiliary_run(const struct session *session, struct auxiliary_run run, struct result **result);

/* lasting.c. Whether the barriers have left the core slower for good, as one Alder Lake was. */
struct lasting {
    const struct session *session;
    __typeof__(auxiliary_run) *run; /* makes a reading */
    struct result *before;          /* stays NULL if the run will have no barrier */
};

/* Before anything that can issue a barrier. */
int lasting_begin(struct lasting *lasting, const char *const *defaults);
/* Reads again, records both readings in the session's result, and warns of a slowdown. */
int lasting_end(const struct lasting *lasting);

/* self_test.c. Skips what the host cannot do. The session has a result of doctor. */
struct diagnosis;
int self_test(struct session *session, struct diagnosis *diagnosis);
