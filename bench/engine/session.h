/* One command's dealings with this host: what it read, what it planned, and what it has found. */
#pragma once

#include "bench/engine/plan.h"
#include "bench/result/result.h"

#include "host-vmm/observe/perf.h"

struct counter {
    const char *name;
    struct perf_event event;
};

struct session {
    const struct request *request;
    struct setting setting;
    struct plan plan;
    struct counter counters[MAX_COUNTERS];
    uint32_t counter_count;
    struct result *result;
    bool complete; /* the result is fit to show, which it can be with a status other than 0 */
    LIST(struct subject *) subjects;
};

enum session_need { NEEDS_HOST, NEEDS_KVM };

/* Reads the host and the image. With NEEDS_KVM it proves that the guest boots. */
int session_open(struct session *session, enum session_need need, struct error *error);
int session_plan(struct session *session, const char *const *defaults, struct error *error);
/* Gives the rows their figures and verdicts. status is that of the launches; returns the run's. */
int session_conclude(struct session *session, int status, struct error *error);
void session_close(struct session *session);
