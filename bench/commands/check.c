/* `check`: the gate. It measures, saves, and judges against the level that was last accepted. */
#include <unistd.h>

#include "bench/cli/files.h"
#include "bench/commands/measure/measure.h"
#include "bench/compare/compare.h"
#include "bench/compare/gate.h"
#include "bench/engine/progress.h"
#include "bench/figures/summarise.h"
#include "bench/report/view.h"
#include "bench/result/save.h"

#define DEFAULT_LIMIT 3.0
#define DEFAULT_SECONDS 26.0
#define FIRST_SHARE 0.2 /* of the time, for a run that may already be enough to pass */

struct options {
    struct measure_options measure;
    struct amount limit;
    const char *result;
    bool accept, bisect;
};

/* Its name has no .json, so that a history's other commands do not read that run twice. */
static const char *accepted_path(const struct call *call)
{
    return textf("%s/accepted", call->operands.items[0]);
}

/* A result, in a new session, unless the status says why there is none. */
static int obtain(struct call *call, double seconds, struct error *error)
{
    struct options *own = call->own;
    struct session *session = call->session;
    struct results read = {0};

    session_close(session);
    *session = (struct session){.request = &call->request};
    call->request.seconds = seconds;
    own->measure.defaults = barrier_and_clear;
    if (!own->result) {
        int status = measure_session(session, &own->measure, error);
        bool is_broken = status == STATUS_USAGE && session->plan.has_broken_source;
        session->complete &= status != STATUS_INTERRUPTED;
        return is_broken && own->bisect ? STATUS_CANNOT_TELL : status;
    }
    int status = measurements_load(own->result, &read, error);
    if (!status && read.count != 1)
        status =
            FAIL(error, STATUS_USAGE, "%s holds %zu results; give one", own->result, read.count);
    if (!status)
        session->result = read.items[--read.count];
    results_free(&read);
    session->complete = status == STATUS_OK;
    return status && own->bisect ? STATUS_CANNOT_TELL : status;
}

/* Gives the comparison, which the caller frees, and the gate's status. */
static int judge(const struct call *call, const struct result *accepted, struct result **comparison,
                 struct error *error)
{
    const struct options *own = call->own;
    struct side sides[] = {{.label = "accepted"}, {.label = "now"}};
    struct regression_gate gate = {
        .limit = own->limit.value, .is_percent = own->limit.is_percent, .scope = GATE_QUOTED};

    PUSH(sides[0].results, result_copy(accepted));
    PUSH(sides[1].results, result_copy(call->session->result));
    for (size_t i = 0; i < COUNT(sides); i++)
        summarise_loaded(sides[i].results.items[0]);
    *comparison =
        compare_sides(sides, COUNT(sides),
                      (struct test_terms){.tests = 1, .least_share = 1, .expects_one_boot = true});
    EACH(row, (*comparison)->comparison->unmatched) {
        if (row->only_in == SIDE_NEW)
            row->judged = gate_judge_first(&gate, &row->key, "the accepted level does not have it");
    }
    int status = gate_comparison(&gate, *comparison, error);
    for (size_t i = 0; i < COUNT(sides); i++)
        results_free(&sides[i].results);
    return status == STATUS_USAGE ? STATUS_CANNOT_TELL : status;
}

static const char *how_to_go_on(const struct comparison *comparison, const struct result *accepted)
{
    SCOPED struct texts changes = {0};

    EACH(difference, comparison->host_differences) {
        PUSH(changes, difference->name);
    }
    return textf("Since the level was accepted on %.10s, %s. To accept this one, run check again "
                 "with --accept.",
                 or_else(accepted->time, "an unknown day"),
                 changes.count ? textf("the host has changed in %s", names_in_brief(&changes))
                               : "nothing recorded has changed on the host");
}

/* Anything but a pass is measured again for longer, so that one noisy spell fails nothing. */
static int check_against(struct call *call, const struct result *accepted, double seconds,
                         struct error *error)
{
    const struct options *own = call->own;
    const double shares[] = {FIRST_SHARE, 1 - FIRST_SHARE};
    struct result *comparison = NULL;
    struct error trouble;
    int status = STATUS_CANNOT_TELL, measured = STATUS_OK;

    for (size_t i = own->result ? 1 : 0; i < COUNT(shares) && status; i++) {
        result_free(comparison);
        measured = obtain(call, seconds * shares[i], &trouble);
        if (!call->session->complete)
            return FAIL(error, measured, "%s", trouble.text);
        status = judge(call, accepted, &comparison, error);
    }
    int unsaved = own->bisect
                      ? STATUS_OK
                      : folder_save(call->operands.items[0], call->session->result, &trouble);
    if (status && !own->bisect)
        comparison->comparison->next = how_to_go_on(comparison->comparison, accepted);
    result_free(call->session->result);
    call->session->result = comparison;
    if (unsaved || (measured && status != STATUS_FINDING))
        return FAIL(error, unsaved ? unsaved : measured, "%s", trouble.text);
    return status;
}

static int set_level(struct call *call, double seconds, struct error *error)
{
    TRY(obtain(call, seconds, error));
    TRY(folder_save(call->operands.items[0], call->session->result, error));
    TRY(result_save(call->session->result, accepted_path(call), error));
    progress_note("this is now the accepted level");
    return STATUS_OK;
}

static int run(struct call *call, struct error *error)
{
    struct options *own = call->own;
    double seconds = call->request.seconds > 0 ? call->request.seconds : DEFAULT_SECONDS;
    bool has_level = access(accepted_path(call), F_OK) == 0;
    struct results accepted = {0};

    if (!own->limit.given)
        own->limit = (struct amount){true, true, DEFAULT_LIMIT};
    if (own->bisect && (own->accept || !has_level))
        return FAIL(error, STATUS_USAGE,
                    "--bisect judges against an accepted level; first run check on a good commit "
                    "without it");
    if (!own->bisect)
        TRY(folder_open(call->operands.items[0], error));
    if (own->accept || !has_level)
        return set_level(call, seconds, error);
    int status = measurements_load(accepted_path(call), &accepted, error);
    if (!status)
        status = check_against(call, accepted.items[0], seconds, error);
    results_free(&accepted);
    return status;
}

/* To git bisect run, every status from 1 to 127 but 125 means that the commit is bad. */
static int exit_status(char **arguments, int status)
{
    if (status <= STATUS_FINDING || !is_one_of("--bisect", (const char *const *)arguments))
        return status;
    return status == STATUS_USAGE ? STATUS_STOP_BISECTING : STATUS_CANNOT_TELL;
}

static const struct option_spec options[] = {
    {"fail-above", "N[%]", "the rise that fails (default 3%)", parse_amount, AT(limit)},
    {"accept", NULL, "make this run the level to judge by", parse_flag, AT(accept)},
    {"bisect", NULL, "for git bisect run: save nothing", parse_flag, AT(bisect)},
    {"result", "FILE", "judge this saved result, and measure nothing", parse_text, AT(result)},
    MEASURE_OPTIONS,
    {0},
};

COMMAND(.name = "check", .example = "check history --mitigation=./clear.S",
        .usage = "check FOLDER [OPTIONS]",
        .summary = "a gate: has anything risen since it was accepted?", .rank = 8,
        .traits = COMMAND_STARTS_PROCESSES, .least_operands = 1, .most_operands = 1,
        .shared_options = MEASURE_SHARED_OPTIONS, .options = options,
        .options_size = sizeof(struct options), .run = run, .exit_status = exit_status);
