/*
 * The main job, and the command `measure`. A run has four steps:
 *
 *   plan      choose the exits and the mitigations, and try each one once;
 *   launch    time them in shuffled rounds, in many fresh processes (launches.c);
 *   estimate  give each row its figures, with intervals across the launches (figures/figures.c);
 *   quote     choose the one figure of each row, and its verdict (figures/quoted.c).
 */
#include "bench/measure/run.h"

#include "bench/measure/describe.h"
#include "bench/measure/figures/figures.h"
#include "bench/result/kernel.h"
#include "bench/verify/effects/probes.h"
#include "bench/verify/findings.h"

/* What becomes of the parts of an exit, on a host whose kernel has a barrier of its own. */
enum parts { PARTS_NONE, PARTS_HIDDEN, PARTS_SHOWN };

static int plan(struct session *session, const struct measure_options *options,
                struct chosen_exits *exits)
{
    TRY(exits_choose(exits, &options->exits, session));
    TRY(session_plan(session, options->defaults));
    struct result *result = describe_run(session, &measure_kind);
    describe_spec_ctrl(session);
    return kernel_barrier_of(&result->host).reach ? describe_kernel_barrier(session) : STATUS_OK;
}

static int launch(struct session *session, struct chosen_exits *exits, enum parts parts)
{
    if (parts != PARTS_NONE)
        exits_add_parts(exits, session);
    return exits_measure(session, exits);
}

static void estimate(struct result *result, const struct request *request)
{
    estimate_rows(result, request->unverified);
    estimate_recovery(result);
}

static void quote(struct result *result, const struct request *request)
{
    judge_rows(result);
    add_costs_without_barrier(result);
    if (request->precision.given)
        precision_report(result, request->precision.value, request->precision.is_percent);
}

static int status_of_rows(const struct result *result)
{
    EACH(row, result->rows) {
        if (row->status == ROW_FAILED)
            return FAILED("measuring %s on %s failed: %s", row->key.mitigation,
                          key_subject(&row->key), row->reason);
    }
    EACH(row, result->rows) {
        if (row->status == ROW_UNAVAILABLE && row->requested_by_name)
            return UNAVAILABLE("%s cannot run on this host: %s", row->requested_by_name,
                               row->reason);
    }
    return STATUS_OK;
}

/* Whether anything is left to show. */
static bool keep_finished_rows(struct result *result)
{
    bool any = false;
    EACH(row, result->rows) {
        if (row->status == ROW_OK && known_values(&row->states[STATE_ALL].launches[CYCLES]) < 2)
            row_set_status(row, ROW_NOT_APPLICABLE,
                           "the run was interrupted before its second launch");
        any |= row->status == ROW_OK;
    }
    result->partial = true;
    result_warn(result, "PARTIAL: the run was interrupted, and this holds the launches that had "
                        "finished.");
    return any;
}

int run_conclude(struct session *session, int launched)
{
    const struct request *request = session->request;
    struct result *result = session->result;

    if (launched && launched != STATUS_INTERRUPTED)
        return launched;
    EACH(subject, session->subjects) {
        subject_finish(subject);
    }
    if (launched && !keep_finished_rows(result))
        return launched;

    estimate(result, request);
    quote(result, request);
    session->complete = true;
    if (request->baseline && result->rows.count)
        TRY(compare_with_baseline(result, request->baseline));
    return launched ? launched : status_of_rows(result);
}

/* The last three steps, for a session that has its plan and its result. */
static int launch_and_conclude(struct session *session, struct chosen_exits *exits,
                               enum parts parts)
{
    size_t asked_for = exits->count;
    int launched = launch(session, exits, parts);
    int status = run_conclude(session, launched);
    for (size_t i = asked_for; i < exits->count && parts == PARTS_HIDDEN; i++)
        drop_rows_on(session->result, exits->items[i].type->name);
    return status;
}

static int run_short(struct session *session, const struct auxiliary_run *run)
{
    SCOPED(chosen_exits) chosen = {0};

    exits_choose_among(&chosen, session, run->exits);
    TRY(session_plan(session, run->mitigations));
    describe_run(session, &measure_kind);
    return launch_and_conclude(session, &chosen,
                               run->allows_for_barrier ? PARTS_HIDDEN : PARTS_NONE);
}

int auxiliary_run(const struct session *session, struct auxiliary_run run, struct result **result)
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
    own->exits = session->exits;
    if (run.ibpb_route)
        own->env.ibpb_route = run.ibpb_route;
    int status = run_short(own, &run);
    *result = own->complete && status != STATUS_INTERRUPTED ? own->result : NULL;
    return status == STATUS_INTERRUPTED ? status : STATUS_OK;
}

int run_main(struct session *session, const struct measure_options *options)
{
    const struct request *request = session->request;
    SCOPED(chosen_exits) exits = {0};
    struct lasting lasting = {session, auxiliary_run, NULL};

    if (request->probe && !options->verify)
        return REFUSE("--probe chooses what --verify looks for; add --verify");
    if (options->verify && !(request->site->offers & OFFERS_NO_GUEST))
        return REFUSE("--verify probes in this process; leave out --site");
    TRY(session_open(session));
    TRY(lasting_begin(&lasting, options->defaults));
    TRY(plan(session, options, &exits));
    /* Whoever names the exits gets rows for those alone. */
    int status =
        launch_and_conclude(session, &exits, options->exits.count ? PARTS_HIDDEN : PARTS_SHOWN);
    bool is_whole = session->complete && status != STATUS_INTERRUPTED;
    if (is_whole && lasting_end(&lasting))
        status = STATUS_INTERRUPTED;
    if (options->verify && is_whole && status != STATUS_INTERRUPTED) {
        struct findings *findings = schema_new(&findings_schema);
        TRY(findings_gather(session, findings));
        effects_join(session->result, findings);
    }
    return status;
}

struct options {
    struct measure_options measure;
};

static int run(struct call *call)
{
    const struct measure_options *own = &((struct options *)call->own)->measure;
    struct session *session = call->session;
    bool wanted_kvm = !own->exits.count || texts_have(&own->exits, "all");

    call->request.guest_path = call->operands.items[0];
    TRY(check_first_word(call->request.guest_path));
    /* Outside a checkout there is no such file, and the guest is the one that is built in. */
    if (same_text(call->request.guest_path, "guest.elf") && access("guest.elf", F_OK) != 0)
        call->request.guest_path = NULL;
    int status = run_main(session, own);
    if (!session->complete || !session->env.no_kvm || !wanted_kvm)
        return status;
    describe_lack_of_kvm(session, own->exits.count ? "VM exits" : "The VM exit outl",
                         "These costs were measured with no VM instead");
    if (status)
        return status;
    return UNAVAILABLE("no VM exit was measured, for lack of KVM; --exit=syscall gives status 0");
}

static const struct option_spec options[] = {MEASURE_OPTIONS, {0}};

COMMAND(.name = "measure", .example = "--mitigation=bhb-long,ibpb", .usage = "[measure] [OPTIONS]",
        .summary = "what does each mitigation add to a VM exit?", .rank = 0,
        .traits = COMMAND_DEFAULT | COMMAND_SEEDED | COMMAND_STARTS_PROCESSES, .most_operands = 1,
        .shared_options = MEASURE_SHARED_OPTIONS, .options = options,
        .options_size = sizeof(struct options), .measures = &measure_kind, .run = run);
