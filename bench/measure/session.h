/* One command's dealings with this host: what it read, what it planned, and what it has found. */
#pragma once

#include "bench/measure/perf.h"
#include "bench/measure/plan.h"
#include "bench/result/result.h"
#include "host-vmm/sites/backend.h"

struct counter {
    const char *name;
    struct perf_event event;
};

struct session {
    const struct request *request;
    struct environment env;
    struct exit_types exits;
    struct plan plan;
    struct counter counters[MAX_COUNTERS];
    uint32_t counter_count;
    uint64_t probe_random; /* so that a job that is repeated gets new placements */
    struct result *result;
    bool complete; /* the result is fit to show, which it can be with a status other than 0 */
    LIST(struct subject *) subjects;
};

/* Reads the host and the image, and finds whether /dev/kvm can be opened. */
int session_open(struct session *session);
/* Boots a guest. A KVM that cannot run one is no failure: env.no_kvm then says why. */
int session_try_kvm(struct session *session);
/* The same where there is nothing to do without KVM. A mistake in the request is reported first. */
int session_require_kvm(struct session *session);
int session_plan(struct session *session, const char *const *defaults);
