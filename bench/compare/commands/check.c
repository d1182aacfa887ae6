/* `check`: the gate. It measures, saves, and judges against the level that was last accepted. */
#include "bench/cli/files.h"
#include "bench/cli/progress.h"
#include "bench/compare/compare.h"
#include "bench/compare/level.h"
#include "bench/measure/describe.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/load.h"
#include "bench/measure/run.h"
#include "bench/report/view.h"
#include "bench/verify/effects/probes.h"
#include "bench/verify/findings.h"

#define DEFAULT_LIMIT 3.0
#define DEFAULT_SECONDS 26.0
#define SHARE_OF_A_RUN 0.5 /* of the time; one such run may already be enough to pass */

enum { MOST_RUNS = 3 };

struct options {
    struct measure_options measure;
    struct amount limit;
    const char *result;
    bool accept, bisect;
};

/* One use of the gate. The run that it judges is in the call's session. */
struct night {
    struct call *call;
    const struct options *own;
    const char *folder;
    double seconds;
    struct findings *findings; /* the effects of the user's own sequences, once they are probed */
    struct level level;
};

static bool has_own_sequence(const struct session *session)
{
    for (size_t i = 0; i < session->plan.count; i++)
        if (session->plan.entries[i].mitigation.is_users_own)
            return true;
    return false;
}

/* A sequence that stopped working would otherwise pass as faster. */
static int add_effects(struct night *night)
{
    struct session *session = night->call->session;
    bool can_probe = session->request->site->offers & OFFERS_NO_GUEST;

    if (night->own->measure.verify || !can_probe || !has_own_sequence(session))
        return STATUS_OK;
    if (!night->findings) {
        night->findings = schema_new(&findings_schema);
        if (findings_gather(session, night->findings) == STATUS_INTERRUPTED)
            return STATUS_INTERRUPTED;
    }
    effects_join(session->result, night->findings);
    return STATUS_OK;
}

/* Leaves a result in a new session, unless the status says why there is none. */
static int measure(struct night *night, double share)
{
    struct call *call = night->call;
    struct session *session = call->session;

    if (night->own->result)
        return STATUS_OK;
    *session = (struct session){.request = &call->request};
    call->request.seconds = share * night->seconds;
    int status = run_main(session, &night->own->measure);
    if (status == STATUS_USAGE && session->plan.has_broken_source && night->own->bisect)
        return STATUS_CANNOT_TELL;
    if (session->complete && status != STATUS_INTERRUPTED && add_effects(night))
        status = STATUS_INTERRUPTED;
    session->complete &= status != STATUS_INTERRUPTED;
    return status;
}

static int read_result(const char *path, struct session *session)
{
    struct results read = {0};

    TRY(measurements_load(path, &read));
    if (read.count != 1)
        return REFUSE("%s holds %zu results; give one", path, read.count);
    session->result = read.items[0];
    session->result->is_in_folder = false;
    return STATUS_OK;
}

/* Leaves a result in the session that says, at least, which CPU tonight's run is of. */
static int identify_cpu(struct night *night)
{
    struct session *session = night->call->session;
    const struct texts *exits = &night->own->measure.exits;
    bool needs_kvm = !exits->count || texts_have(exits, "all");

    if (night->own->result) {
        int status = read_result(night->own->result, session);
        return status && night->own->bisect ? STATUS_CANNOT_TELL : status;
    }
    TRY(session_open(session));
    if (needs_kvm)
        TRY(session_try_kvm(session));
    if (needs_kvm && session->env.no_kvm)
        return UNAVAILABLE("no VM exit can be measured here: %s. To guard the cost on a system "
                           "call instead, add --exit=syscall",
                           session->env.no_kvm);
    describe_run(session, &measure_kind);
    return STATUS_OK;
}

/* Gives the comparison and the gate's status. */
static int judge(const struct night *night, struct result **comparison)
{
    const struct options *own = night->own;
    const struct session *session = night->call->session;
    struct side sides[] = {{.label = "accepted"}, {.label = "now"}};
    struct regression_gate gate = {.limit = own->limit.value,
                                   .is_percent = own->limit.is_percent,
                                   .needs_effects = true,
                                   .needs_proof = true,
                                   .judges_new_rows = true,
                                   .judges_code_only = own->bisect && has_own_sequence(session),
                                   .scope = GATE_QUOTED};

    side_add_copy(&sides[0], night->level.result);
    side_add_copy(&sides[1], session->result);
    *comparison =
        compare_sides(sides, COUNT(sides),
                      (struct test_terms){.tests = 1, .least_share = 1, .expects_one_boot = true});
    int status = gate_comparison(&gate, *comparison);
    return status == STATUS_USAGE ? STATUS_CANNOT_TELL : status;
}

static const char *what_has_changed(const struct comparison *comparison,
                                    const struct result *accepted, const struct result *now)
{
    SCOPED(texts) settings = {0}, changes = {0};

    EACH(row, comparison->rows) {
        EACH(difference, row->differences) {
            if (starts_with(difference, "code:"))
                texts_add_once(&changes, textf("the code of %s has changed", row->key.mitigation));
        }
    }
    EACH(difference, comparison->host_differences) {
        PUSH(settings, difference->name);
    }
    if (settings.count)
        PUSH(changes, textf("the host has changed in %s", names_in_brief(&settings)));
    else if (!same_text(accepted->boot_id, now->boot_id))
        PUSH(changes, "the host has booted again, which alone can move a figure");
    return textf("Since the level was accepted%s, %s.",
                 accepted->time ? textf(" on %.10s", accepted->time) : "",
                 or_else(texts_in_words(&changes), "nothing recorded has changed"));
}

static struct texts failing_rows(const struct result *comparison)
{
    struct texts keys = {0};

    EACH(row, comparison_of(comparison)->rows) {
        if (row->judged.gate == JUDGED_FAIL)
            PUSH(keys, key_text(&row->key));
    }
    EACH(row, comparison_of(comparison)->unmatched) {
        if (row->judged.gate == JUDGED_FAIL)
            PUSH(keys, key_text(&row->key));
    }
    return keys;
}

static bool fails_again(const struct result *earlier, const struct result *later)
{
    SCOPED(texts) before = failing_rows(earlier), now = failing_rows(later);

    EACH(key, now) {
        if (texts_have(&before, key))
            return true;
    }
    return false;
}

/* What the last of some runs came to. */
struct judged_run {
    struct result *comparison; /* NULL if that run is unfit to show */
    int measured, judged;      /* the statuses */
    const char *trouble;       /* the message that goes with measured */
};

/* Noise can fall on any one run, so a row must fail in two runs in a row. */
static struct judged_run measure_until_sure(struct night *night)
{
    struct judged_run last = {0};

    for (size_t runs = 1;; runs++) {
        const struct result *earlier = last.comparison;

        last = (struct judged_run){.measured = measure(night, SHARE_OF_A_RUN)};
        last.trouble = error_text();
        if (last.measured && !night->call->session->complete)
            return last;
        last.judged = judge(night, &last.comparison);
        if (!last.judged || night->own->result)
            return last;
        if (!earlier)
            continue;
        if (last.judged != STATUS_FINDING || fails_again(earlier, last.comparison))
            return last;
        if (runs == MOST_RUNS)
            break;
    }
    last.judged = FAIL(STATUS_CANNOT_TELL, "cannot tell, because another row failed in each run; "
                                           "measure again when the machine is quieter");
    return last;
}

static int check_against_level(struct night *night)
{
    struct session *session = night->call->session;
    struct judged_run last = measure_until_sure(night);
    const char *verdict = error_text();
    struct result *run = session->result;

    if (!last.comparison)
        return last.measured;
    struct comparison *comparison = comparison_of(last.comparison);
    session->result = last.comparison;
    session->complete = true;
    if (last.judged && !night->own->bisect)
        comparison->next = textf("%s%s", what_has_changed(comparison, night->level.result, run),
                                 last.judged == STATUS_FINDING
                                     ? " If this is expected, run check again with --accept."
                                     : "");
    if (!night->own->bisect)
        TRY(folder_save(night->folder, run));
    if (last.measured && last.judged != STATUS_FINDING)
        return FAIL(last.measured, "%s", last.trouble);
    return FAIL(last.judged, "%s", verdict);
}

/* Keeps the run in the folder and makes it the level, if it is fit for that. */
static int level_save(struct night *night)
{
    struct result *run = night->call->session->result, *comparison;
    const char *flaw = why_unsound(run);

    if (flaw)
        return FAIL(STATUS_CANNOT_TELL,
                    "this run cannot be the level, because %s. Nothing was saved; measure again",
                    flaw);
    night->level.result = run;
    /* A level that cannot pass against itself would leave every later night blind. */
    if (judge(night, &comparison))
        return FAIL(STATUS_CANNOT_TELL, "this run cannot be the level, and nothing was saved; %s",
                    error_text());
    TRY(output_save(run, night->level.path));
    return folder_save(night->folder, run);
}

static int set_level(struct night *night)
{
    struct session *session = night->call->session;

    TRY(output_check(night->level.path, &measure_kind));
    int status = measure(night, 1);
    if (status && !session->complete)
        return status;
    session->complete = true;
    if (!status)
        status = level_save(night);
    /* The folder has it, or it is unsound, so tomorrow's --save may take its place. */
    session->result->is_in_folder = true;
    TRY(status);
    if (night->level.has_other_models && !night->own->accept)
        return FAIL(STATUS_CANNOT_TELL,
                    "nothing was judged, because the folder had no level for %s. This run is now "
                    "that level",
                    night->level.cpu);
    progress_note("this is now the accepted level");
    return STATUS_OK;
}

static int check_request(const struct call *call)
{
    const struct options *own = call->own;

    EACH(option, call->given) {
        bool is_for_measuring =
            strstr(" exit verify " MEASURE_SHARED_OPTIONS " ", textf(" %s ", option.name)) != NULL;
        if (own->result && is_for_measuring)
            return REFUSE(
                "with --result nothing is measured, so --%s would have no effect; leave it out",
                option.name);
    }
    if (call->request.launches && call->request.launches < ENOUGH_LAUNCHES)
        return REFUSE("a verdict needs %d launches; give --launches that many", ENOUGH_LAUNCHES);
    if (own->bisect && own->accept)
        return REFUSE("--bisect saves nothing; leave out --accept");
    return STATUS_OK;
}

static int run(struct call *call)
{
    struct options *own = call->own;
    double seconds = call->request.seconds > 0 ? call->request.seconds : DEFAULT_SECONDS;
    struct night night = {call, own, call->operands.items[0], .seconds = seconds};

    TRY(check_request(call));
    if (!own->limit.given)
        own->limit = (struct amount){true, true, DEFAULT_LIMIT};
    own->measure.defaults = barrier_and_clear;
    TRY(identify_cpu(&night));
    if (!own->bisect)
        TRY(folder_open(night.folder));
    TRY(level_find(&night.level, night.folder, call->session->result));
    if (night.level.result && !own->accept)
        return check_against_level(&night);
    if (own->bisect)
        return REFUSE("--bisect judges against an accepted level; first run check on a good commit "
                      "without it");
    if (!own->accept)
        TRY(level_check_not_lost(&night.level, night.folder));
    return set_level(&night);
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
        .unfit_formats = "benchmark-action", .traits = COMMAND_STARTS_PROCESSES,
        .least_operands = 1, .most_operands = 1, .shared_options = MEASURE_SHARED_OPTIONS,
        .options = options, .options_size = sizeof(struct options), .run = run,
        .exit_status = exit_status);
