/* Gives an auxiliary run a session of its own, and adds those that a mitigated host needs. */
#include "bench/measure/auxiliary.h"

#include "bench/measure/describe.h"
#include "bench/measure/figures/without_barrier.h"
#include "bench/result/kernel.h"

static int measure(struct session *session, const struct auxiliary_run *run, struct error *error)
{
    SCOPED(chosen_exits) chosen = {0};

    TRY(session_plan(session, run->mitigations, error));
    EACH_AT(exit_at, exit, session->exits) {
        if (run->exits ? is_one_of(exit.name, run->exits) : !(exit.traits & EXIT_ONLY_NAMED))
            exits_add(&chosen, &session->exits.items[exit_at], false);
    }
    if (session->env.no_kvm)
        exits_keep_without_vm(&chosen);
    describe_run(session, &measure_kind);
    if (run->allows_for_barrier)
        return measure_exits(session, &chosen, false, error);
    return session_conclude(session, exits_measure(session, &chosen, error), error);
}

int auxiliary_run(const struct session *session, struct auxiliary_run run, struct result **result,
                  struct error *error)
{
    SCOPED_POINTER(struct session) own = allocate(1, sizeof(*own));
    struct request request = {.site = site_find(run.site),
                              .unverified = session->request->unverified,
                              .seconds = run.seconds,
                              .waits_for_quiet =
                                  run.waits_for_quiet && session->request->seconds == 0,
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

static bool any_reaches(const struct chosen_exits *exits, enum reach reach)
{
    EACH(exit, *exits) {
        if (exit.type->reach == reach)
            return true;
    }
    return false;
}

/* Whether a mitigation will run in the VMM after a real exit. */
static bool runs_after_a_real_exit(const struct session *session, const struct chosen_exits *exits)
{
    bool mitigation = false;

    for (size_t i = 1; i < session->plan.count; i++)
        mitigation |= !session->plan.entries[i].mitigation.reason;
    return mitigation && any_reaches(exits, REACH_USER_EXIT) &&
           !site_refuses(session->env.site, OFFERS_NO_GUEST);
}

static bool has_exit(const struct chosen_exits *exits, const char *name)
{
    EACH(exit, *exits) {
        if (same_text(exit.type->name, name))
            return true;
    }
    return false;
}

int measure_exits(struct session *session, struct chosen_exits *exits, bool keeps_parts,
                  struct error *error)
{
    enum barrier_reach reach = kernel_barrier_of(&session->result->host).reach;
    bool has_free_path =
        reach && reach < BARRIER_ON_ENTRY && runs_after_a_real_exit(session, exits);
    bool can_rebuild = has_free_path && reach == BARRIER_TO_USERSPACE && has_exit(exits, "outl");
    size_t asked_for = exits->count;

    EACH_AT(exit_at, exit, session->exits) {
        if ((has_free_path && exit.reach == REACH_KVM_RUN) ||
            (can_rebuild && same_text(exit.name, KERNEL_PART)))
            exits_add(exits, &session->exits.items[exit_at], false);
    }
    int status = session_conclude(session, exits_measure(session, exits, error), error);
    for (size_t i = asked_for; i < exits->count && !keeps_parts; i++)
        drop_rows_on(session->result, exits->items[i].type->name);
    return status;
}
