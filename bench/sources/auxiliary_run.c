/* Gives an auxiliary run a session of its own. */
#include "bench/sources/auxiliary_run.h"

#include <stdlib.h>

#include "bench/engine/describe.h"
#include "bench/sources/exits.h"

static int measure(struct session *session, const struct auxiliary_run *run, struct error *error)
{
    SCOPED struct chosen_exits chosen = {0};

    TRY(session_plan(session, run->mitigations, error));
    EACH(exit, session->exits) {
        if (run->exits ? is_one_of(exit.name, run->exits) : !(exit.traits & EXIT_ONLY_NAMED))
            exits_add(&chosen, &session->exits.items[exit_at], false);
    }
    if (session->env.no_kvm)
        exits_keep_without_vm(&chosen);
    describe_run(session, KIND_MEASURE);
    int status = exits_measure(session, &chosen, error);
    return session_conclude(session, status, error);
}

int auxiliary_run(const struct session *session, struct auxiliary_run run, struct result **result,
                  struct error *error)
{
    SCOPED_MEMORY struct session *own = allocate(1, sizeof(*own));
    struct request request = {.site = site_find(run.site),
                              .unverified = session->request->unverified,
                              .seconds = run.seconds,
                              .launches = run.launches,
                              .seed = session->request->seed,
                              .cpu = session->request->cpu};

    own->request = &request;
    own->env = session->env;
    own->env.site = request.site;
    own->exits = exit_types_list(&own->env.image);
    if (run.ibpb_route)
        own->env.ibpb_route = run.ibpb_route;
    int status = measure(own, &run, error);
    *result = NULL;
    if (own->complete && status != STATUS_INTERRUPTED) {
        *result = own->result;
        own->result = NULL;
    }
    /* These are the first session's. */
    own->env.image.file = (struct bytes){0};
    own->env.host = (struct host){0};
    session_close(own);
    return status == STATUS_INTERRUPTED ? status : STATUS_OK;
}
