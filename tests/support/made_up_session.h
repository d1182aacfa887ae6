/* A session of none and some mitigations that need no host, to drive the engine with made-up
 * blocks. */
#pragma once

#include <stdlib.h>

#include "bench/measure/launches.h"

static inline struct session *made_up_session(const struct request *request, uint32_t mitigations)
{
    struct session *session = allocate(1, sizeof(*session));
    session->request = request;
    session->env.site = site_find("vmm");
    session->env.host.tsc_step = 1;
    CPU_SET(0, &session->env.host.peers);
    session->result = result_new(&measure_kind);
    session->plan.count = mitigations + 1;
    session->plan.treatment_count = mitigations + 1;
    for (uint32_t i = 0; i <= mitigations; i++) {
        struct plan_entry *entry = &session->plan.entries[i];
        entry->mitigation.name = i ? "own" : "none";
        entry->mitigation.action.code = sequence_find("none")->code;
        entry->pair = (struct pair){i, 0, 0};
    }
    return session;
}

static inline void end_session(struct session *session)
{
    result_drop_rows(session->result);
    release(session);
}
